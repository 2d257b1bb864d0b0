"""The lists of passes that a program is put through, and their results."""

from random import Random

from tfacts.rewriter import known_passes
from tfacts.rewriter.pipelines import PIPELINES

OPTIONS = {"hoist-invariants": "{cheap-work}"}  # The programs are tiny.


def model_passes():
    return [name + OPTIONS.get(name, "") for name, each in known_passes().items() if each.has_graph_form]


def recipes_for(seed):
    """The pipeline `optimize`; each pass alone; and all in some order, at times with one of them twice."""
    random, names = Random(f"recipes {seed}"), model_passes()
    together = random.sample(names, len(names))
    if random.random() < 0.3:
        together.insert(random.randint(0, len(together)), random.choice(names))
    return [PIPELINES["optimize"], *((name,) for name in names), tuple(together)]


def label(recipe):
    if len(recipe) == 1:
        return recipe[0].partition("{")[0]
    return "optimize" if recipe == PIPELINES["optimize"] else "together"
