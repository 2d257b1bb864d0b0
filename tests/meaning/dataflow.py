"""Runs a `tf_executor.graph` as TensorFlow's executor does, with dead tokens and frames, in a random order that its edges allow."""

import random
from collections import defaultdict

import numpy as np
from meaning.interpreter import Runtime, dereferenced

from tfacts.ir.core import Operation
from tfacts.ir.structure import control_operands, data_operands, short_kind
from tfacts.ir.types import EXECUTOR_TOKEN, is_reference

DEAD, DONE = object(), object()
MOST_STEPS = 20_000


class NoAnswer(Exception):
    """The graph fetches a dead tensor, waits for ever, lets two values race to a Merge, or does not end."""


class DataflowRuntime(Runtime):
    def __init__(self, text, checkpoint, seed):
        super().__init__(text, checkpoint)
        self.random, self.steps = random.Random(seed), 0

    def step(self):
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise NoAnswer

    def run_island(self, island, values):
        return self._run(island.body, [], values)

    def _execute(self, op, operands, values):
        self.step()
        if op.name == "tf_executor.graph":
            return _Execution(self, op, values).results()
        if op.name == "tf.FakeParam":
            return [np.bool_(True) if op.results[0].type.endswith("i1>") else _poison(op.results[0].type)]
        if op.name == "tf.Case":  # An index that is out of range takes the last branch.
            last = op.attributes["branches"].count("@") - 1
            operands = [operands[0] if 0 <= operands[0] <= last else np.int32(last), *operands[1:]]
        return [] if op.name == "tf.NoOp" else super()._execute(op, operands, values)


def _poison(type):
    return np.int32(12345) if type.endswith("i32>") else np.int64(12345)


def _inputs(node):
    inner = {value for op in node.walk() for value in op.results}
    return [value for op in node.walk() for value in op.operands if value not in inner and value.type != EXECUTOR_TOKEN]


def _kind(node):
    return short_kind(node.name).rpartition(".")[2]


class _Execution:
    """A token is a value under a tag, which names the iteration of each frame around it."""

    def __init__(self, runtime, graph, outer):
        self.runtime, self.outer, self.fetch = runtime, outer, graph.body.last
        self.inputs, self.users = {}, defaultdict(list)
        self._select(graph)
        self.tokens, self.fired, self.iterations = {}, set(), defaultdict(set)
        self.dead_exits, self.entered = {}, defaultdict(int)
        self.ready = [(node, ()) for node, inputs in self.inputs.items() if all(each in outer for each in inputs)]

    def _select(self, graph):
        """Only what the fetch depends on runs."""
        sinks = {node.operands[0].owner: node for node in graph.body if _kind(node) == "Sink"}
        pending = [self.fetch]
        for node in pending:
            if node not in self.inputs:
                self.inputs[node] = _inputs(node)
                pending += [value.owner for value in self.inputs[node] if isinstance(value.owner, Operation)]
                pending += [sinks[node]] if node in sinks else []
                for value in self.inputs[node]:
                    self.users[value].append(node)
        self.enters = [node for node in self.inputs if _kind(node) == "Enter"]

    def results(self):
        while self.ready or self._end_a_frame():
            self.runtime.step()
            while self.ready:
                node, tag = self.ready.pop(self.runtime.random.randrange(len(self.ready)))
                self._try(node, tag)
        tokens = [self._token(value, ()) for value in self.fetch.operands]
        results = tokens[: len(data_operands(self.fetch))]
        if any(each is None for each in tokens) or any(each is DEAD for each in results):
            raise NoAnswer
        return results

    def _token(self, value, tag):
        if value in self.outer:
            return self.outer[value]
        if tag and value.owner.attributes.get("is_constant") == "true":
            tag = (*tag[:-1], (tag[-1][0], 0))
        return self.tokens.get((value, tag))

    def _emit(self, node, tag, tokens, control):
        for value, token in (*zip(node.results, tokens, strict=False), (node.results[-1], control)):
            is_plain = token is DEAD or is_reference(value.type)
            self.tokens[value, tag] = token if is_plain else dereferenced(token)
            tags = self.iterations[tag[:-1], tag[-1][0]] if node.attributes.get("is_constant") == "true" else [tag]
            self.ready += [(user, each) for user in self.users[value] for each in sorted(tags)]

    def _start(self, tag):
        if tag not in (started := self.iterations[tag[:-1], tag[-1][0]]):
            self.runtime.step()
            started.add(tag)
            constants = [each for each in self.enters if each.attributes["is_constant"] == "true"]
            values = [
                value for each in constants if each.attributes["frame_name"] == tag[-1][0] for value in each.results
            ]
            self.ready += [(user, tag) for value in values for user in self.users[value]]

    def _try(self, node, tag):
        kind = _kind(node)
        if kind == "Merge":
            return self._merge(node, tag)
        tokens = [self._token(value, tag) for value in self.inputs[node]]
        if kind in ("fetch", "Source") or (node, tag) in self.fired or any(each is None for each in tokens):
            return None
        self.fired.add((node, tag))
        is_dead = kind != "ControlTrigger" and any(each is DEAD for each in tokens)
        if kind in ("Sink", "Exit") and not tag:
            raise NoAnswer
        if kind == "Enter":
            tag = (*tag, (node.attributes["frame_name"], 0))
            self.entered[tag[:-1], tag[-1][0]] += 1
            self._start(tag)
        if kind == "Sink":
            return None if is_dead else self._iterate(node, tag, tokens[0])
        if kind == "Exit":
            return self._exit(node, tag, DEAD if is_dead else tokens[0])
        if is_dead:
            return self._emit(node, tag, [DEAD] * len(node.results), DEAD)
        return self._emit(node, tag, self._compute(node, kind, tokens), DONE)

    def _compute(self, node, kind, tokens):
        if kind == "island":
            return self.runtime.run_island(node, dict(zip(self.inputs[node], tokens, strict=True)))
        if kind in ("Switch", "_SwitchN"):
            sides = range(len(node.results) - 1)
            taken = int(tokens[1]) if int(tokens[1]) in sides else sides[-1]
            return [tokens[0] if side == taken else DEAD for side in sides]
        return tokens[: len(node.results) - 1]

    def _merge(self, node, tag):
        operands = data_operands(node)
        tokens = [self._token(value, tag) for value in operands]
        alive = [index for index, each in enumerate(tokens) if each is not None and each is not DEAD]
        if len({operands[index] for index in alive}) > 1:
            raise NoAnswer
        if (node, tag) in self.fired or any(self._token(value, tag) is None for value in control_operands(node)):
            return
        dead = [value for value, each in zip(operands, tokens, strict=True) if each is DEAD]
        if alive:
            self.fired.add((node, tag))
            self._emit(node, tag, [tokens[alive[0]], np.int32(alive[0])], DONE)
        elif len(dead) == len(operands) or any(each.owner.attributes.get("is_constant") == "false" for each in dead):
            self.fired.add((node, tag))
            self._emit(node, tag, [DEAD, DEAD], DEAD)

    def _iterate(self, sink, tag, token):
        following = (*tag[:-1], (tag[-1][0], tag[-1][1] + 1))
        self._start(following)
        self._emit(sink.operands[0].owner, following, [token], DONE)

    def _exit(self, node, tag, token):
        if token is DEAD:
            self.dead_exits[node, tag[:-1], tag[-1][0]] = None
        elif (node.results[0], tag[:-1]) in self.tokens:
            raise NoAnswer
        else:
            self._emit(node, tag[:-1], [token], DONE)

    def _end_a_frame(self):
        """When a frame has nothing left to do, each Exit that gave no value gives a dead one. Inner frames end first."""
        for node, outer, frame in sorted(self.dead_exits, key=lambda each: -len(each[1])):
            if self.entered[outer, frame] == sum(each.attributes["frame_name"] == frame for each in self.enters):
                del self.dead_exits[node, outer, frame]
                if (node.results[0], outer) not in self.tokens:
                    self._emit(node, outer, [DEAD], DEAD)
                    return True
        return False
