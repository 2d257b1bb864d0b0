"""What a pass is, and how a user names one."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Self, TypeVar

from tfacts.datalog.analysis import Analysis
from tfacts.support.diagnostics import Diagnostic, InputError, suggestion

T = TypeVar("T", bool, str)

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def option(default: T, help: str, choices: tuple[str, ...] = ()) -> T:
    """A field of a pass: a switch, or one of some words."""
    return field(default=default, metadata={"help": help, "choices": choices})


def option_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@dataclass(frozen=True)
class Pass(ABC):
    """A pass's fields are its options, and the rules see them as `option` facts. Its docstring is its help."""

    name: ClassVar[str]
    has_graph_form: ClassVar[bool] = False  # its result can be written as a GraphDef

    @abstractmethod
    def apply(self, analysis: Analysis) -> None:
        """Edit `analysis.module` as the rules decide, or raise `RewriteRefused`."""

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        """What the user should know of a rewrite that goes ahead. This is asked before `apply`."""
        return []

    def summarize(self, analysis: Analysis) -> str:
        """What the pass is about to do, if a count of ops would not say it. This is asked before `apply`."""
        return ""

    @classmethod
    def option_fields(cls) -> dict[str, Field[Any]]:
        return {each.name.replace("_", "-"): each for each in fields(cls)}

    def options(self) -> dict[str, str]:
        return {name: option_text(getattr(self, each.name)) for name, each in self.option_fields().items()}

    @classmethod
    def with_options(cls, text: str) -> Self:
        """From `a=true b=false`. A switch that is only named is on."""
        known, values = cls.option_fields(), {}
        for setting in re.sub(r"\s*=\s*", "=", text).replace(",", " ").split():
            name, has_value, value = setting.partition("=")
            if name not in known:
                hint = suggestion(name, known) or f"; it has {', '.join(known) or 'none'}"
                raise InputError("--pass", f"'{cls.name}' has no option '{name}'{hint}")
            is_switch = isinstance(known[name].default, bool)
            choices: dict[str, object] = {word: word for word in known[name].metadata["choices"]} or {**_BOOLEANS}
            word = (value.lower() if has_value else "true") if is_switch else value
            if word not in choices:
                allowed = "true or false" if is_switch else " or ".join(choices)
                raise InputError("--pass", f"the option '{name}' must be {allowed}, not '{value}'")
            values[known[name].name] = choices[word]
        return cls(**values)
