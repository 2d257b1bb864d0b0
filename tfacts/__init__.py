"""A static checker and rewriter for TensorFlow graphs. The names below are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfacts.api import Entity, Finding, InputError, Model, Report, RewriteRefused, Table, TfactsError, load, parse

__all__ = [
    "Entity",
    "Finding",
    "InputError",
    "Model",
    "Report",
    "RewriteRefused",
    "Table",
    "TfactsError",
    "load",
    "parse",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'tfacts' has no attribute '{name}'")
    return getattr(import_module("tfacts.api"), name)
