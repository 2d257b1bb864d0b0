"""How the options of a pass are written."""

from dataclasses import dataclass

import pytest

from tfacts import InputError
from tfacts.rewriter.base import Pass, option, quote_option


@dataclass(frozen=True)
class _WithOptions:
    """It is no subclass of `Pass`, which would list it among the passes."""

    names: str = option("", "Any text.")
    fast: bool = option(False, "A switch.")
    scope: str = option("all", "A choice.", ("all", "some"))

    name = "example"
    option_fields = classmethod(Pass.option_fields.__func__)
    parse = classmethod(Pass.with_options.__func__)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("names=a,b fast", _WithOptions("a,b", True)),
        ("fast,scope = some, names=a", _WithOptions("a", True, "some")),
        ('names="my {x}, y = z" fast=0', _WithOptions("my {x}, y = z")),
        ("names=", _WithOptions()),
    ],
)
def test_options_are_parsed(text, expected):
    assert _WithOptions.parse(text) == expected


@pytest.mark.parametrize("text", ['a "b" \\ c\\', "}{", "two\nlines", ""])
def test_any_text_can_be_quoted(text):
    assert _WithOptions.parse(f"names={quote_option(text)} fast") == _WithOptions(text, True)


@pytest.mark.parametrize(("text", "message"), [("names", "needs a value"), ("scope=few", "must be all or some")])
def test_a_wrong_value_is_named(text, message):
    with pytest.raises(InputError, match=message):
        _WithOptions.parse(text)
