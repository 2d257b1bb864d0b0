"""The built-in rules together with the user's own, and what they declare."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tfacts.datalog.ruleset import Ruleset, read_ruleset

if TYPE_CHECKING:
    from tfacts.checks.catalog import Check
    from tfacts.queries.tables import Table


class Rules:
    """Rule files that are read once and serve any number of models. Make one with `load_rules`."""

    def __init__(self, ruleset: Ruleset) -> None:
        self._ruleset = ruleset

    def __reduce__(self) -> tuple[object, ...]:
        """Compiled rules cannot be pickled, so another process gets their text and compiles it again."""
        return Rules, (Ruleset(self._ruleset.sources, self._ruleset.engine),)

    @property
    def outputs(self) -> list[str]:
        """The relations that the user's files mark with `.output`."""
        return list(self._ruleset.outline.outputs)

    def relations(self) -> Table:
        """The name, columns and meaning of each public relation, the user's first."""
        from tfacts.queries.schema import Schema, column_list
        from tfacts.queries.tables import Table

        rows = ((name, column_list(each), each.doc) for name, each in Schema(self._ruleset).public().items())
        return Table(("relation", "columns", "meaning"), list(rows), (str, str, str))

    def checks(self) -> dict[str, Check]:
        """The built-in checks and then the user's, by name."""
        from tfacts.checks.user_checks import all_checks

        return all_checks(self._ruleset)


def load_rules(
    files: Sequence[str | Path] | None = None, *, engine: str | None = None, config: str | Path | None = None
) -> Rules:
    """Read rule files. For `files` or `engine` that is not given, the settings of `config` or the nearest apply."""
    from tfacts.checks.rule_settings import configured_ruleset, settings_table

    return Rules(configured_ruleset(settings_table(config), files, engine))


def as_ruleset(rules: Rules | Sequence[str | Path], engine: str = "embedded") -> Ruleset:
    return rules._ruleset if isinstance(rules, Rules) else read_ruleset(rules, engine)
