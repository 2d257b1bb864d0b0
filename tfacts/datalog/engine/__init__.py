"""Soufflé's language and an engine for it. Nothing here knows of TensorFlow."""

from tfacts.datalog.engine.costs import Profile, profiled
from tfacts.datalog.engine.database import Database, Derivation
from tfacts.datalog.engine.program import Program, load_library, load_program
from tfacts.datalog.engine.syntax import Declaration, Row

__all__ = [
    "Database",
    "Declaration",
    "Derivation",
    "Profile",
    "Program",
    "Row",
    "load_library",
    "load_program",
    "profiled",
]
