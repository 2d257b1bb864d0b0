"""A Hypothesis strategy for executor graphs with TPU clusters. Each op's location is its name.

Every op has a stage, and depends only on stages up to its own. A cluster is one stage, and host stages lie between the
clusters. So the text mixes them freely, and yet merging a cluster makes no cycle.
"""

from typing import NamedTuple

from hypothesis import strategies

DATA = "tensor<f32>"
STAGES = 5  # the odd ones are clusters
# Each with its numbers of operands and results.
OPS = (("tf.Neg", 1, 1), ("tf.Sub", 2, 1), ("tf.IdentityN", 2, 2), ("tf.Identity", 1, 1), ("tf.NoOp", 0, 0))
GLUE = (("tf.Identity", 1, 1), ("tf.TPUReplicatedInput", 1, 1), ("tf.TPUReplicatedOutput", 1, 2))


class Node(NamedTuple):
    stage: int
    results: list[str]
    control: str


def tpu_graphs(avoid_defects=False):
    """With `avoid_defects`, nothing that TensorFlow is known to merge wrongly without an error."""
    return strategies.randoms(use_true_random=False).map(lambda random: Graph(random, avoid_defects).function())


class Graph:
    def __init__(self, random, avoid_defects):
        self._random, self._avoid_defects = random, avoid_defects
        self._nodes = []
        self._lines = []

    def function(self):
        for stage in [1, *(self._random.randrange(STAGES) for _ in range(self._random.randrange(4, 16))), 1]:
            self._add(stage)
        fetched = [self._value(STAGES), self._value(STAGES)]
        lines = [
            f"func.func @main(%argument: {DATA}, %flag: tensor<i1>) -> ({DATA}, {DATA}) {{",
            "%results:2 = tf_executor.graph {",
            *self._lines,
            f"tf_executor.fetch {', '.join(fetched)}",
        ]
        controls = self._controls(STAGES)
        lines[-1] = ", ".join([lines[-1], *controls]) + f" : {DATA}, {DATA}" + ", !tf_executor.control" * len(controls)
        return "\n".join([*lines, "}", f"return %results#0, %results#1 : {DATA}, {DATA}", "}"])

    def _value(self, stage):
        values = [value for node in self._nodes if node.stage <= stage for value in node.results]
        return self._random.choice(["%argument", *values][:-6:-1])

    def _controls(self, stage):
        controls = [node.control for node in self._nodes if node.stage <= stage]
        return [self._random.choice(controls) for _ in range(self._random.choice((0, 1, 0, 2)) if controls else 0)]

    def _add(self, stage):
        name, is_on_tpu = f"node{len(self._nodes)}", stage % 2 == 1
        op, inputs, outputs = self._random.choice(OPS if is_on_tpu else self._random.choice((OPS, GLUE)))
        may_be_merged = is_on_tpu or (op, inputs, outputs) in GLUE
        controls = [] if self._avoid_defects and may_be_merged else self._controls(stage)
        attributes = [f'_xla_compile_device_type = "TPU", _replication_info = "cluster{stage}"'] if is_on_tpu else []
        operands, operand_types, regions = [self._value(stage) for _ in range(inputs)], [DATA] * inputs, ""
        if op == "tf.Sub" and not self._avoid_defects and self._random.randrange(3) == 2:
            yields = (f'{{ "tf.Yield"({each}) : ({DATA}) -> () loc("{name}.{i}") }}' for i, each in enumerate(operands))
            op, regions, operands, operand_types = "tf.IfRegion", f"({', '.join(yields)})", ["%flag"], ["tensor<i1>"]
            attributes.append("is_stateless = true")
        node = Node(stage, [f"%{name}_{index}" for index in range(outputs)], f"%{name}")
        self._nodes.append(node)
        self._lines.append(
            f"{', '.join([*node.results, node.control])} = tf_executor.island({', '.join(controls)}) wraps "
            f'"{op}"({", ".join(operands)}) {regions} {{{", ".join(attributes)}}} '
            f': ({", ".join(operand_types)}) -> ({", ".join([DATA] * outputs)}) loc("{name}")'
        )
