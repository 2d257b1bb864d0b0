"""An explanation as text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import wrap

from tfacts.queries.explanations.explanation import MARKS, Answer, Explanation, Step
from tfacts.support.escaping import defuse_commands, printable

_DEEPEST_INDENT = 24  # Without a bound, the text would grow quadratically with the length of a chain.
_QUOTED = re.compile(r"'([^'\s]+)'")
_LONG_NAME = 50


def render(explanation: Explanation) -> str:
    """Each answer has its cause, the steps that show it, and what follows. The verdict comes last."""
    steps, lines = explanation.steps, []
    starts = [index for index, step in enumerate(steps) if step.parent is None]
    ends = dict(zip(starts, [*starts[1:], len(steps)], strict=True))
    defined = {""}
    for answer in explanation.answers:
        tree = range(answer.step, ends.pop(answer.step))
        head = [_sentence(answer.cause), *([f"  at {answer.place}"] if answer.place else [])]
        if explanation.full:
            lines += [*head, *_whole_tree(steps, tree, defined)]
        else:
            lines += _abbreviated([*head, *_short_tree(steps, tree, answer)])
        lines += (f"  {label:10}{text}" for label, text in (("predicts", answer.predicts), ("fix", answer.fix)) if text)
        lines.append("")
    if explanation.verdict not in (explanation.cause, steps[0].text):
        lines += [f"{explanation.verdict}.", *(f"... {steps[note].text}" for note in ends)]
    return defuse_commands("\n".join(map(printable, lines)).rstrip("\n") + "\n")


def _sentence(text: str) -> str:
    """A name keeps its case."""
    return re.sub(r"^[a-z](?=[a-z-]* )", lambda first: first[0].upper(), text).removesuffix(".") + "."


def _abbreviated(lines: Sequence[str]) -> list[str]:
    """After its first mention a long name loses its scopes, unless another name ends in the same way."""
    tails = {name: name.rpartition("/")[2] for line in lines for name in _QUOTED.findall(line)}
    counts, seen = Counter(tails.values()), set()

    def mention(match: re.Match[str]) -> str:
        name = match[1]
        is_cut = name in seen and len(name) >= _LONG_NAME and "/" in name and counts[tails[name]] == 1
        seen.add(name)
        return f"'.../{tails[name]}'" if is_cut else match[0]

    return [_QUOTED.sub(mention, line) for line in lines]


def _short_tree(steps: Sequence[Step], tree: range, answer: Answer) -> Iterator[str]:
    """A place is not repeated."""
    last_place, conclusion = answer.place, steps[tree[0]].text
    for step, depth in _from_the_cause(steps, tree, answer):
        place = f"  ({step.place})" if step.place not in ("", last_place) else ""
        last_place = step.place or last_place
        yield f"{'  ' * depth}{'... ' if step.kind == 'note' else '- '}{step.text}{place}"
    if conclusion != answer.cause:
        yield _sentence(f"So {conclusion}")


def _from_the_cause(steps: Sequence[Step], tree: range, answer: Answer) -> Iterator[tuple[Step, int]]:
    """Each step and its depth. Those between the cause and the top follow their premises, as each leads to the next."""

    def below(parent: int, skipped: int | None, depth: int) -> Iterator[tuple[Step, int]]:
        for index in tree:
            if steps[index].parent == parent and index != skipped:
                yield steps[index], depth
                yield from below(index, None, depth + 1)

    index: int | None = next(
        each for each in tree if steps[each].text == answer.cause and steps[each].place == answer.place
    )
    previous = None
    while index is not None:
        yield from below(index, previous, 1)
        if previous is not None and steps[index].text != steps[tree[0]].text:
            yield steps[index], 1
        previous, index = index, steps[index].parent


def _whole_tree(steps: Sequence[Step], tree: range, defined: set[str]) -> Iterator[str]:
    depths: dict[int | None, int] = {None: 0}
    for index in tree:
        step = steps[index]
        depth = depths[index] = depths[step.parent] + 1
        indent = "  " * min(depth, _DEEPEST_INDENT) + (f"[{depth}] " if depth > _DEEPEST_INDENT else "")
        place, rule = step.place and f"  ({step.place})", step.rule and f"  [{step.rule}]"
        yield f"{indent}{'- ' if step.parent is None else MARKS[step.kind]}{step.text}{place}{rule}"
        if step.meaning not in defined:
            defined.add(step.meaning)
            yield from (f"{indent}  | {line}" for line in wrap(f"{step.relation}: {step.meaning}", 110))
