"""`--pipeline` for the commands that ask about a model."""

from __future__ import annotations

from collections.abc import Sequence

from tfacts.api import Model
from tfacts.rewriter.pipelines import pipeline_passes


def before_last_pass(model: Model, pipeline: str | None, passes: Sequence[str] | None) -> tuple[Model, list[str]]:
    """The model to ask, and the passes whose options apply."""
    if pipeline is None:
        return model, list(passes or ())
    *earlier, last = pipeline_passes(pipeline, model._module)
    return model.rewrite(*earlier), [last, *(passes or ())]
