"""Programs that mostly read and assign variables, and a runtime for functions whose variables were promoted."""

from itertools import count

import numpy as np
from hypothesis import strategies
from meaning.behaviour import ROUNDS, arguments
from meaning.blocks import NUMBER, VARIABLE, Kind
from meaning.interpreter import ANONYMOUS, Runtime, Variable
from meaning.programs import ALL_FEATURES, CHECKPOINT, CONTROL_FLOW, Style, Writer
from meaning.statements import PLACES, VARIABLES

from tfacts.ir.attributes import as_integer, as_string
from tfacts.ir.functions import argument_attributes, result_attributes
from tfacts.ir.types import is_resource

_ANY_NUMBER = Kind("any_number", "tensor<*xi64>")
_STATEMENTS = ("read", "read", "write", "write", "write", "alias", "local_variable", "arithmetic")
_NESTING = (*CONTROL_FLOW, "branch", "loop")
LIFTING = Style(
    _STATEMENTS,
    (VARIABLE,),
    (*_NESTING, *_NESTING, "cluster", "recursion"),
    ALL_FEATURES - {"untied handles"} | {"updates", "several handles"},
    "clusters",
)
# Every use of a variable in these can be lifted.
PROMOTION = Style(
    _STATEMENTS,
    (VARIABLE,),
    _NESTING,
    frozenset({"disguised handles", "handles through regions", "tf.Case", "several handles"}),
)


class VariableWriter(Writer):
    """Without `several handles`, each handle is of a variable of its own, and no op is passed one twice."""

    def __init__(self, random, style):
        super().__init__(random, style)
        self._numbers = count()

    def read_from(self, block, variable):
        kind = _ANY_NUMBER if self.one_in(4) else NUMBER
        value = block.value("tf.ReadVariableOp", [variable], kind, self._mark())
        block.offer(value if kind == NUMBER else block.value("tf.Cast", [value], NUMBER))

    def write_to(self, block, variable):
        if self.allows("updates", 5):
            super().write_to(block, variable)
            return
        value = self.pick(block, NUMBER)
        value = block.value("tf.Cast", [value], _ANY_NUMBER) if self.one_in(4) else value
        variable = self.disguised(block, variable) if self.allows("disguised handles", 4) else variable
        block.emit("tf.AssignVariableOp", [variable, value], attributes=self._mark())

    def _mark(self):
        """It shows which access a lifted one takes its attributes from."""
        return f"_mark = {next(self._numbers)}"

    def local_variable(self, block):
        if self.allows("updates", 2):
            super().local_variable(block)
        else:
            variable = (
                block.value("tf.MlirLocalVarOp", [], VARIABLE) if self.one_in(2) else self._handle(block, ANONYMOUS)
            )
            block.emit("tf.AssignVariableOp", [block.offer(variable), self.pick(block, NUMBER)])

    def _place(self):
        return self.random.choice(PLACES[:3])

    def _handle(self, block, name, place=""):
        is_own = name in VARIABLES and "several handles" not in self.style.features
        return super()._handle(block, f"{name}{next(self._numbers)}" if is_own else name, place)

    def _arguments(self, block, kinds):
        values = super()._arguments(block, kinds)
        for position, value in enumerate(values):
            if value.kind == VARIABLE and value in values[:position] and "several handles" not in self.style.features:
                values[position] = block.offer(self._make(block, VARIABLE))
        return values

    def _callee(self, depth):
        if "shared branches and loops" not in self.style.features:
            self._callees.clear()
        return super()._callee(depth)


def variable_programs(style):
    return strategies.randoms(use_true_random=False).map(lambda random: VariableWriter(random, style).program())


class PromotedRuntime(Runtime):
    """It is the caller that the contract of promotion asks for: it passes values, and stores the new ones."""

    def variable(self, name):
        return self._variable(Variable, name)

    def request(self, name, arguments):
        """A string among the arguments stands for the variable of that name."""
        function = self.functions[name]
        attributes = argument_attributes(function)
        given = [*arguments, *(as_string(each["tf.resource_name"]) for each in attributes[len(arguments) :])]
        values = [self._argument(*each) for each in zip(given, function.body.arguments, strict=True)]
        targets = [as_string(each.get("tf.resource_name")) for each in result_attributes(function)]
        for variable, each in zip(given, attributes, strict=True):
            if "tf.aliasing_output" in each:
                targets[as_integer(each["tf.aliasing_output"])] = variable
        answers = []
        for target, result in zip(targets, self._call(name, values), strict=True):
            if target is not None:
                self.variable(target).write(result)
            else:
                answers.append(self._names(result) if isinstance(result, Variable) else result.tolist())
        return answers

    def _argument(self, given, argument):
        if not isinstance(given, str):
            return given
        return self.variable(given) if is_resource(argument.type) else self.variable(given).read()


def answers_and_values(text, requests, checkpoint):
    """Lifting may assign a variable the value that it has, so this gives the values, and not which were written."""
    runtime = PromotedRuntime(text, checkpoint)
    answers = [runtime.request(name, given) for name, given in requests]
    return answers, {name: runtime.variable(name).read().tolist() for name in checkpoint}


def variable_behaviour(program, text):
    requests = [(name, arguments(kinds, numbers)) for numbers in ROUNDS for name, kinds in program.requests.items()]
    return answers_and_values(text, requests, {name: np.int64(value) for name, value in CHECKPOINT.items()})
