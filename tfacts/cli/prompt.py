"""The prompt of `tfacts query`."""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

import tfacts

_GREETING = "Type a relation or a goal. Tab completes a name, ? lists the relations, and Ctrl-D leaves.\n"


def run_prompt(
    answer: Callable[[str], str | bytes], relations: tfacts.Table, listing: str | bytes, screen: tfacts.OutputFile
) -> None:
    # A session is long enough to need the garbage collector. The model lives on, so the collector may skip it.
    gc.freeze()
    gc.enable()
    columns = {str(name): f"({column_list})" for name, column_list, _ in relations.rows}
    completer = WordCompleter(list(columns), meta_dict=columns)
    session: PromptSession[str] = PromptSession("?- ", completer=completer, complete_while_typing=False)
    screen.write(_GREETING)
    while True:
        with suppress(KeyboardInterrupt):
            try:
                line = session.prompt()
                if line.strip() in {"exit", "quit"} - columns.keys():
                    return
                if line.strip():
                    screen.write(listing if line.strip() in {"?", "help"} - columns.keys() else answer(line))
            except EOFError:
                return
            except tfacts.TfactsError as error:
                print(error, file=sys.stderr)
