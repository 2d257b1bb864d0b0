"""Makes a page that needs no other file and no network."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from tfacts.support.escaping import printable

_HERE = Path(__file__).parent


def fill_page(name: str, **values: object) -> str:
    """Fill the template `NAME.html`, and put `NAME.js` and `NAME.css` into it, after the style that all pages share."""
    environment = Environment(
        loader=FileSystemLoader(_HERE),
        autoescape=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(values)
    script = _read(f"{name}.js")
    return environment.get_template(f"{name}.html").render(
        style=Markup(_read("base.css") + _read(f"{name}.css")),
        script=Markup(script),
        script_hash=Markup(b64encode(sha256(script.encode()).digest()).decode()),
    )


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")
