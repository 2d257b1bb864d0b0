"""A Hypothesis strategy for `tfg` graphs and their libraries. Each node's location is its name."""

from hypothesis import strategies

DATA, FLAG, INDEX = "tensor<f32>", "tensor<i1>", "tensor<i32>"
DEVICES = ("/cpu:0", "/job:worker/task:01/gpu:1", "/device:TPU", "/replica:2/device:GPU:*")
NODES = {
    "Neg": ([DATA], [DATA]),
    "Sub": ([DATA, DATA], [DATA]),
    "Less": ([DATA, DATA], [FLAG]),
    "Size": ([DATA], [INDEX]),
    "IdentityN": ([DATA, DATA], [DATA, DATA]),
    "NoOp": ([], []),
}
CONTROL_FLOW = {
    "ControlTrigger": ([], []),
    "Enter": ([DATA], [DATA]),
    "Exit": ([DATA], [DATA]),
    "LoopCond": ([FLAG], [FLAG]),
    "Merge": ([DATA, DATA, DATA], [DATA, INDEX]),
    "Switch": ([DATA, FLAG], [DATA, DATA]),
    "SwitchN": ([DATA, INDEX], [DATA, DATA, DATA]),
}
ATTRIBUTES = {
    "Enter": 'frame_name = "loop", is_constant = false, parallel_iterations = 4 : i64',
    "SwitchN": "num_outs = 3 : i64",
}


def tfg_graphs(avoid_defects=False):
    """With `avoid_defects`, only what TensorFlow is known to convert correctly."""
    return strategies.randoms(use_true_random=False).map(lambda random: module(random, avoid_defects))


def module(random, avoid_defects):
    library, texts = {}, []
    for index in range(random.randrange(3)):
        name, parameters = f"function{index}", [DATA, DATA, FLAG][: random.randrange(1, 4)]
        results = [DATA] * random.randrange(1 if avoid_defects else 0, 3)
        library[name] = (parameters, results)  # first, so that it can call itself
        texts.append(Body(random, library, avoid_defects).function(name, parameters, results))
    texts.insert(random.randrange(len(texts) + 1), Body(random, library, avoid_defects).graph())
    return "\n".join(texts)


class Body:
    def __init__(self, random, library, avoid_defects):
        self._random, self._library, self._avoid_defects = random, library, avoid_defects
        self._values = []  # each with its type
        self._controls = []
        self._lines = []

    def graph(self):
        self._add_nodes()
        return "\n".join(["tfg.graph #tf_type.version<producer = 7, min_consumer = 1> {", *self._lines, "}"])

    def function(self, name, parameters, results):
        self._values = [(f"%argument{index}", type) for index, type in enumerate(parameters)]
        self._controls = [f"{value}.ctl" for value, _ in self._values]
        arguments = ", ".join(f'{value}: {type} {{tfg.name = "{value[1:]}"}}' for value, type in self._values)
        self._add_nodes()
        returned = ", ".join(self._pick(type) for type in results)
        controls = ", ".join(f'{each} {{tfg.name = "{each[1:]}"}}' for each in self._pick_controls(self._avoid_defects))
        end = "return" + (f"({returned})" if results else "") + (f" [{controls}]" if controls else "")
        end += f" : {', '.join(results)}" if results else ""
        return "\n".join([f"tfg.func @{name}({arguments}) -> ({', '.join(results)}) {{", *self._lines, end, "}"])

    def _add_nodes(self):
        """The text has them in any order."""
        back_edges = []
        for index in range(self._random.randrange(3, 12)):
            if self._random.randrange(8) == 7:
                back_edges.append(f"back{index}")
                self._add(
                    "Merge", [self._pick(DATA, self._avoid_defects), f"%back{index}_0"], [DATA] * 2, [DATA, INDEX]
                )
            else:
                kinds = self._random.choice((NODES, NODES, CONTROL_FLOW, self._library or NODES))
                kind = self._random.choice(list(kinds))
                inputs, outputs = kinds[kind]
                is_restricted = self._avoid_defects and kind in CONTROL_FLOW
                self._add(kind, [self._pick(type, is_restricted) for type in inputs], inputs, outputs)
        for name in back_edges:
            self._add("NextIteration", [self._pick(DATA)], [DATA], [DATA], name)

    def _pick(self, type, no_arguments=False):
        values = [value for value, each in self._values if each == type and not (no_arguments and "argument" in value)]
        return self._random.choice(values[::-1]) if values else self._add("Placeholder", [], [], [type])[0]

    def _pick_controls(self, no_arguments=False):
        controls = [each for each in self._controls if not (no_arguments and "argument" in each)]
        return [self._random.choice(controls) for _ in range(self._random.randrange(3) if controls else 0)]

    def _add(self, kind, operands, inputs, outputs, name=None):
        name = name or f"node{len(self._lines)}"
        controls = [] if self._avoid_defects and kind == "NextIteration" else self._pick_controls()
        results = [f"%{name}_{index}" for index in range(len(outputs))]
        parts = [f"{', '.join([*results, f'%{name}'])} = {kind}" + (f"({', '.join(operands)})" if operands else "")]
        if controls:
            parts.append(f"[{', '.join(controls)}]")
        if (kind in NODES or not self._avoid_defects) and self._random.randrange(3) == 2:
            parts.append(f'device("{self._random.choice(DEVICES)}")')
        if not (self._avoid_defects and kind in self._library):
            parts.append(f'name("{name}")')
        if kind in ATTRIBUTES:
            parts.append(f"{{{ATTRIBUTES[kind]}}}")
        if inputs or outputs:
            parts.append(f": ({', '.join(inputs)}) -> ({', '.join(outputs)})")
        self._lines.insert(self._random.randrange(len(self._lines) + 1), " ".join([*parts, f'loc("{name}")']))
        self._values += zip(results, outputs, strict=True)
        self._controls.append(f"%{name}")
        return results
