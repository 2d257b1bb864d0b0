"""Lets plain data print itself, and render in a notebook."""

from __future__ import annotations


class Displayable:
    """A result that a person looks at. A dataclass that inherits this needs `repr=False`.

    `tfacts.reports.display` has the formats. It is imported on use, which is the one import against the layers.
    """

    __slots__ = ()

    def __str__(self) -> str:
        from tfacts.reports import display

        return display.text(self)

    def __repr__(self) -> str:
        from tfacts.reports import display

        return f"<{type(self).__name__} {display.headline(self)}>"

    def _repr_html_(self) -> str:
        from tfacts.reports import display

        return display.html(self)
