"""The passes that leave a model only what serving needs."""

from tfacts.rewriter.passes.serving.checkpoint import ShrinkCheckpoint
from tfacts.rewriter.passes.serving.training import DropTraining
from tfacts.rewriter.passes.serving.variables import DropUnusedVariables

__all__ = ["DropTraining", "DropUnusedVariables", "ShrinkCheckpoint"]
