"""What a pass is, and how a user names one."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Self, TypeAlias, TypeVar

from tfacts.datalog.analysis import Analysis
from tfacts.ir.verifier import verify
from tfacts.support.diagnostics import Diagnostic, InputError, RewriteRefused, suggestion

T = TypeVar("T", bool, int, str)
Plan: TypeAlias = Iterable[Callable[[], None]]  # the edits to make, in order

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
QUOTED = r'"(?:[^"\\]|\\.)*"'  # A backslash makes the next character plain.
_NAME = re.compile(r"[\s,]*(?P<name>[^\s,=]*)(?P<equals>\s*=\s*)?")
_WORD = re.compile(rf"{QUOTED}|[^\s,]*", re.DOTALL)
_TEXT = re.compile(rf"{QUOTED}|\S*", re.DOTALL)


def option(default: T, help: str, choices: tuple[str, ...] = ()) -> T:
    """Declare an option of a pass: a boolean, a count, a string from `choices`, or any text if there are none."""
    return field(default=default, metadata={"help": help, "choices": choices})


def option_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def quote_option(text: str) -> str:
    """Write any text so that it can stand as an option's value."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def takes_text(declared: Field[Any]) -> bool:
    return isinstance(declared.default, str) and not declared.metadata["choices"]


def run_phase(plan: Callable[[Analysis], Plan], analysis: Analysis) -> None:
    """Finish planning and release the relations before the first edit, so that no edit can read a stale fact."""
    edits = list(plan(analysis))
    analysis.release()
    for edit in edits:
        edit()


@dataclass(frozen=True)
class Pass(ABC):
    """A pass's fields are its options, and the rules see them as `option` facts. Its docstring is its help."""

    name: ClassVar[str]
    decisions: ClassVar[tuple[str, ...]]  # the relations that `rewrite --explain` shows
    # The relation that `check` reports. Its columns are a check and a cause of the catalog, a subject (empty for the
    # op's own name), a detail for the message, the refused op, and the op that is to blame.
    refusals: ClassVar[str | None] = None
    has_graph_form: ClassVar[bool] = False  # its result can be written as a GraphDef
    ends_training: ClassVar[bool] = False  # the summary ends with that, and with the model's size before and after

    @abstractmethod
    def plan(self, analysis: Analysis) -> Plan:
        """Turn the relations into edits without making any, or raise `RewriteRefused`."""

    def apply(self, analysis: Analysis) -> None:
        """Plan, edit `analysis.module` in place, and verify it. If this raises, the module may be half edited."""
        run_phase(self.plan, analysis)
        try:
            verify(analysis.module)
        except InputError as error:
            place, _, message = error.diagnostics[0]
            raise RewriteRefused(place, f"'{self.name}' would give an invalid module: {message}") from None

    def remarks(self, analysis: Analysis) -> list[Diagnostic]:
        """Notes and warnings about a rewrite that goes ahead. This is called before `apply`."""
        return []

    def summarize(self, analysis: Analysis) -> str:
        """What the pass is about to do, if a count of ops would not say it. This is called before `apply`."""
        return ""

    def has_news(self, analysis: Analysis) -> bool:
        """Whether a pipeline's summary tells of the pass even if no op comes or goes. This is called before `apply`."""
        return self.ends_training or any(map(analysis.numbered, self.shown_decisions()))

    def shown_decisions(self) -> tuple[str, ...]:
        """Override this if an option changes which relations matter."""
        return self.decisions

    @classmethod
    def option_fields(cls) -> dict[str, Field[Any]]:
        return {each.name.replace("_", "-"): each for each in fields(cls)}

    def options(self) -> dict[str, str]:
        return {name: option_text(getattr(self, each.name)) for name, each in self.option_fields().items()}

    @classmethod
    def with_options(cls, text: str) -> Self:
        """Parse options such as `a=true b=x,y c="some text"`. A boolean option without a value is true."""
        known, values, position = cls.option_fields(), {}, 0
        while (setting := _NAME.match(text, position)) and (setting["name"] or setting["equals"]):
            name, value, position = setting["name"], None, setting.end()
            if name not in known:
                hint = suggestion(name, known) or f"; it has {', '.join(known) or 'none'}"
                raise InputError("--pass", f"'{cls.name}' has no option '{name}'{hint}")
            if setting["equals"] and (found := (_TEXT if takes_text(known[name]) else _WORD).match(text, position)):
                value, position = _unquote(found[0]), found.end()
            values[known[name].name] = _option_value(name, known[name], value)
        return cls(**values)


def _unquote(value: str) -> str:
    is_quoted = re.fullmatch(QUOTED, value, re.DOTALL)
    return re.sub(r"\\(.)", r"\1", value[1:-1], flags=re.DOTALL) if is_quoted else value


def _option_value(name: str, declared: Field[Any], value: str | None) -> object:
    if isinstance(declared.default, bool):
        word = "true" if value is None else value.lower()
        if word not in _BOOLEANS:
            raise InputError("--pass", f"the option '{name}' must be true or false, not '{value}'")
        return _BOOLEANS[word]
    if isinstance(declared.default, int):
        if not re.fullmatch("[0-9]{1,9}", value or ""):
            raise InputError("--pass", f"the option '{name}' must be a number of up to 9 digits, not '{value or ''}'")
        return int(value or 0)
    if (choices := declared.metadata["choices"]) and value not in choices:
        raise InputError("--pass", f"the option '{name}' must be {' or '.join(choices)}, not '{value or ''}'")
    if value is None:
        raise InputError("--pass", f"the option '{name}' needs a value")
    return value
