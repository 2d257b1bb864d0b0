"""Writes random straight-line code on numbers, variables, tables and stacks."""

from meaning.blocks import (
    ANY_VARIABLE,
    ARRAY_KINDS,
    COUNT,
    FLAG,
    LIST_KINDS,
    NUMBER,
    PAIR,
    PAIR_STACK,
    REFERENCE,
    STACK,
    TABLE,
    VARIABLE,
)
from meaning.container_statements import ContainerStatements
from meaning.interpreter import ANONYMOUS

VARIABLES = ("a", "b", "c", "d")
REFERENCES = ("p", "q", "r")
# The first three are one place. Each of the others holds a second variable of the same name.
PLACES = (
    "",
    ', device = "/cpu:0"',
    ', device = "/device:CPU:0"',
    ', device = "/device:GPU:0"',
    ', container = "other"',
)


class Statements(ContainerStatements):
    """Each public method that takes only a block is a statement, which a `Style` can name."""

    def __init__(self, random, style):
        self.random = random
        self.style = style

    def one_in(self, n):
        return self.random.randrange(n) == n - 1  # so that Hypothesis shrinks to False

    def allows(self, feature, one_in):
        return feature in self.style.features and self.one_in(one_in)

    def pick(self, block, kind):
        """A value in scope, or now and then a new one."""
        visible = block.visible(kind)
        if visible and kind != COUNT and not self.one_in(3 if kind in (VARIABLE, REFERENCE) else 6):
            return self.random.choice(visible[::-1])
        return block.offer(self._make(block, kind))

    def _make(self, block, kind):
        if kind == NUMBER:
            return block.constant(self.random.randrange(1, 100))
        if kind == COUNT:
            return block.constant(self.random.choice((1, 2, 0)), COUNT)
        if kind == VARIABLE:
            return self._handle(block, self.random.choice(VARIABLES), self._place())
        if kind == REFERENCE:
            name = self.random.choice(REFERENCES)
            return block.value(
                "tf.VariableV2", [], kind, f'shape = #tf_type.shape<>, shared_name = "{name}"{self._place()}'
            )
        if kind == TABLE:
            name = self.random.choice("st")
            return block.value(
                "tf.HashTableV2", [], kind, f'shared_name = "{name}", key_dtype = i64, value_dtype = i64'
            )
        if kind in LIST_KINDS:
            return self.new_list(block, kind)
        return self.new_array(block, kind) if kind in ARRAY_KINDS else self._new_stack(block, kind)

    def _place(self):
        return self.random.choice(PLACES) if self.one_in(3) else ""

    def _handle(self, block, name, place=""):
        return block.value("tf.VarHandleOp", [], VARIABLE, f'shared_name = "{name}"{place}')

    def _pair(self, block):
        return block.value("tf.Pack", [self.pick(block, NUMBER), self.pick(block, NUMBER)], PAIR)

    def _unpack(self, block, pair):
        block.offered += block.emit("tf.Unpack", [pair], [NUMBER, NUMBER])

    def arithmetic(self, block):
        if self.one_in(4):
            self._unpack(block, self._pair(block))
        else:
            op = self.random.choice(("tf.Sub", "tf.AddV2"))
            block.offer(block.value(op, [self.pick(block, NUMBER), self.pick(block, NUMBER)], NUMBER))

    def alias(self, block):
        kind = self.random.choice((*self.style.handles, NUMBER))
        block.offer(self.disguised(block, self.pick(block, kind)))

    def disguised(self, block, value):
        """The same value under another name."""
        if value.kind == VARIABLE and self.one_in(3):
            return block.value("tf.Cast", [block.value("tf.Cast", [value], ANY_VARIABLE)], VARIABLE)
        if self.one_in(3):
            return block.emit("tf.IdentityN", [self.pick(block, NUMBER), value], [NUMBER, value.kind])[1]
        return block.value("tf.Identity", [value], value.kind)

    def read(self, block):
        self.read_from(block, self.pick(block, VARIABLE))

    def read_from(self, block, variable):
        block.offer(block.value("tf.ReadVariableOp", [variable], NUMBER))

    def write(self, block):
        self.write_to(block, self.pick(block, VARIABLE))

    def write_to(self, block, variable):
        if self.allows("disguised handles", 3):
            variable = self.disguised(block, variable)
        op = self.random.choice(("tf.AssignAddVariableOp", "tf.AssignVariableOp"))
        block.emit(op, [variable, self.pick(block, NUMBER)])

    def local_variable(self, block):
        variable = block.value("tf.MlirLocalVarOp", [], VARIABLE) if self.one_in(2) else self._handle(block, ANONYMOUS)
        if self.one_in(3):
            self._offer_flag(block, block.value("tf.VarIsInitializedOp", [variable], FLAG))
        block.emit("tf.AssignVariableOp", [variable, self.pick(block, NUMBER)])
        if self.one_in(3):
            block.emit("tf.DestroyResourceOp", [variable])
        elif self.one_in(3):
            block.offer(variable)
        else:
            self.read_from(block, block.offer(variable))

    def _offer_flag(self, block, flag):
        block.offer(block.value("tf.Cast", [flag], NUMBER))

    def read_table(self, block):
        table = self.pick(block, TABLE)
        if self.one_in(2):
            operands = [table, self.pick(block, NUMBER), self.pick(block, NUMBER)]
            block.offer(block.value("tf.LookupTableFindV2", operands, NUMBER))
        else:
            block.offer(block.value("tf.LookupTableSizeV2", [table], NUMBER))

    def write_table(self, block):
        block.emit("tf.LookupTableImportV2", [self.pick(block, TABLE), self._pair(block), self._pair(block)])

    def read_reference(self, block):
        reference = self.pick(block, REFERENCE)
        if self.one_in(2):
            other = self.pick(block, self.random.choice((NUMBER, REFERENCE)))
            block.offer(block.value("tf.Sub", [reference, other], NUMBER))
        else:
            block.offer(block.value("tf.Identity", [reference], NUMBER))

    def write_reference(self, block):
        op = "tf.AssignAdd" if self.one_in(5) else "tf.Assign"
        operands = [self.pick(block, REFERENCE), self.pick(block, REFERENCE if self.one_in(4) else NUMBER)]
        result = block.value(op, operands, REFERENCE)
        if self.one_in(5):
            block.offer(result)

    def _new_stack(self, block, kind):
        """It starts with two elements, and two are popped at the end, so that the top of it is observed."""
        capacity = block.constant(24 if self.allows("several capacities", 4) else 16, COUNT)
        stack = block.value("tf.StackV2", [capacity], kind, "elem_type = i64")
        self.fill(block, stack)

        def drain():
            self._pop_from(block, stack)
            self._pop_from(block, stack)
            if self.one_in(2):
                block.emit("tf.StackCloseV2", [stack])

        block.last_steps.append(drain)
        return stack

    def fill(self, block, stack):
        self.push_on(block, stack)
        self.push_on(block, stack)

    def _any_stack(self, block):
        stacks = block.visible(STACK) + block.visible(PAIR_STACK)
        if stacks and not self.one_in(6):
            return self.random.choice(stacks)
        return self.pick(block, self.random.choice((STACK, PAIR_STACK)))

    def push_on(self, block, stack):
        element = self.pick(block, NUMBER) if stack.kind == STACK else self._pair(block)
        pushed = block.value("tf.StackPushV2", [stack, element], element.kind)
        if self.one_in(3):
            block.offer(pushed)

    def _pop_from(self, block, stack):
        if stack.kind == STACK:
            block.offer(block.value("tf.StackPopV2", [stack], NUMBER))
        else:
            self._unpack(block, block.value("tf.StackPopV2", [stack], PAIR))

    def push(self, block):
        self.push_on(block, self._any_stack(block))

    def replace_top(self, block):
        self.replace_top_of(block, self._any_stack(block))

    def replace_top_of(self, block, stack):
        """A pop on its own would too often leave the stack empty."""
        self._pop_from(block, stack)
        self.push_on(block, stack)
