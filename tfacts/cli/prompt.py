"""The prompt of `tfacts query`."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from tfacts.datalog.engine import Declaration
from tfacts.queries.vocabulary import signature
from tfacts.support.diagnostics import TfactsError
from tfacts.support.files import write_standard_output

_GREETING = "Type a relation or a goal. Tab completes a name, ? lists the relations, and Ctrl-D leaves.\n"


def converse(answer: Callable[[str], str], relations: Mapping[str, Declaration], listing: str) -> None:
    gc.freeze()  # the model stays, but this command runs long enough to need the collector for the rest
    gc.enable()
    columns = {name: signature(each).removeprefix(name) for name, each in relations.items()}
    completer = WordCompleter(list(relations), meta_dict=columns)
    session: PromptSession[str] = PromptSession("?- ", completer=completer, complete_while_typing=False)
    write_standard_output(_GREETING)
    while True:
        with suppress(KeyboardInterrupt):
            try:
                line = session.prompt()
                if line.strip() in {"exit", "quit"} - relations.keys():
                    return
                if line.strip():
                    write_standard_output(listing if line.strip() in {"?", "help"} - relations.keys() else answer(line))
            except EOFError:
                return
            except TfactsError as error:
                print(error, file=sys.stderr)
