"""An engine that plays back answers. It knows a page, or a part of one, by the grey of its paper."""

import asyncio
import dataclasses
import itertools
import math
import os
from collections import defaultdict
from contextvars import Context
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pymupdf
import ray

from deployments.core.chat import Delta, Token
from deployments.errors import Refusal
from deployments.inference import self_test
from deployments.inference.arguments import vllm_arguments
from deployments.inference.engines.engine import Answer
from deployments.settings import Settings
from tests.answers import WRITERS, div

SELF_TEST = "self-test"  # In place of a grey, for the answer to that page. It is white, and is held as 255.


def grey_pdf(*greys, size=(144, 144), patches=(), inked=(0, 0, 1000, 1000)):
    """A page of each grey, ruled where it is `inked`. `patches` pair a box in thousandths with a grey."""
    with pymupdf.open() as document:
        for grey in greys:
            page = document.new_page(width=size[0], height=size[1])
            scale = pymupdf.Matrix(size[0] / 1000, size[1] / 1000)
            for box, shade in [((0, 0, 1000, 1000), grey), *patches]:
                page.draw_rect(pymupdf.Rect(box) * scale, color=None, fill=[(shade + 0.25) / 255] * 3)
            x0, y0, x1, y1 = pymupdf.Rect(inked) * scale
            rules = page.new_shape()
            for y in range(int(y0) + 2, int(y1), 9):
                rules.draw_line((x0, y), (x1, y))
            rules.finish(color=[grey < 128] * 3, closePath=False)
            rules.commit()
        return document.tobytes()


@dataclass(frozen=True)
class Asked:
    grey: int
    text: str
    size: tuple
    max_tokens: int
    constrained: bool
    prompt: object = field(default=None, compare=False)  # Without its pixels.

    @classmethod
    def of(cls, prompt):
        pixels, text = prompt.pixels, prompt.messages[-1].parts[-1]
        grey = int(np.bincount(pixels.array[::3, ::7, 0].ravel()).argmax()) if pixels else -1
        bare = dataclasses.replace(prompt, pixels=None, is_looping=None)
        return cls(grey, text, pixels and pixels.size, prompt.sampling.max_tokens, bool(prompt.json_schema), bare)


@dataclass(frozen=True)
class Endless:
    """An answer that repeats `unit` until it is aborted."""

    unit: str
    start: str = ""


class Crash:
    """An answer that kills the replica."""


PAUSE = "\0"  # In an answer: what follows waits until "pause" is released.


class Script:
    """What the engine is to answer and what it has been asked, where a test can reach both."""

    def __init__(self):
        self.reset()

    def reset(self, answers=None, held=(), unpreparable=()):
        """`answers` maps a grey, or a grey and a prompt, to an answer, an exception or a list to take in turn."""
        self.answers, self.unpreparable, self.dead = answers or {}, unpreparable, False
        self.gates = {grey: asyncio.Event() for grey in held}
        self.log, self.seconds = defaultdict(list), 0

    def release(self, *greys):
        for grey in greys or self.gates:
            self.gates[grey].set()

    def set_seconds(self, seconds):
        self.seconds = seconds

    def set_dead(self, dead):
        self.dead = dead

    def is_dead(self):
        return self.dead

    def record(self, event, value):
        self.log[event].append(value)

    def seen(self, event):
        return self.log[event]

    def prepare(self, batch):
        self.record("batches", sorted(asked.grey for asked in batch))
        return not any(asked.grey in self.unpreparable for asked in batch)

    async def answer(self, asked):
        self.record("asked", asked)
        answers = self.answers
        await asyncio.sleep(self.seconds)
        if asked.grey in self.gates:
            await self.gates[asked.grey].wait()
        if asked.prompt.priority == 0:
            return answers.get(SELF_TEST)
        answer = answers.get((asked.grey, asked.text), answers.get(asked.grey, div(f"<p>grey {asked.grey}</p>")))
        return (answer.pop(0) if len(answer) > 1 else answer[0]) if isinstance(answer, list) else answer

    async def pause(self):
        await self.gates["pause"].wait()


class Playback:
    def __init__(self, script, settings):
        self._script = script
        self._self_test = WRITERS[settings.model](" ".join(self_test.LINES), (70, 270, 930, 680))
        self._call("record", "gpus", os.environ.get("CUDA_VISIBLE_DEVICES"))
        if ray.is_initialized():
            self._call("record", "nodes", ray.get_runtime_context().get_node_id())
        self._call("record", "vllm", vllm_arguments(settings))

    def _call(self, method, *args):
        """In a context of its own, or Ray would cancel it with the request, and an abort could go unrecorded."""
        return Context().run(getattr(self._script, method).remote, *args)

    async def prepare(self, prompts):
        batch = [Asked.of(prompt) for prompt in prompts]
        if not await self._call("prepare", batch):
            raise Refusal("invalid_request", "the processor refused an image")
        return batch

    async def generate(self, prompt, asked):
        """A token is a character, of probability 0.9 unless an `Answer` says otherwise."""
        self._call("record", "pids", os.getpid())
        self._call("record", "priority", (prompt.priority, asked.grey))
        try:
            answer = await self._call("answer", asked)
            answer = self._self_test if answer is None else answer
            if isinstance(answer, Exception):
                raise answer
            if isinstance(answer, Crash):
                os._exit(1)
            if isinstance(answer, Endless):
                for text in itertools.chain([answer.start], itertools.repeat(answer.unit, 100_000)):
                    yield Delta(text)
            answer = Answer(answer) if isinstance(answer, str) else answer
            first, *paused = answer.text.split(PAUSE)
            probabilities = itertools.chain(answer.token_probabilities, itertools.repeat(0.9))
            yield _delta(first, probabilities, prompt.alternatives)
            for text in paused:
                await self._call("pause")
                yield _delta(text, probabilities, prompt.alternatives)
        except (asyncio.CancelledError, GeneratorExit):
            self._call("record", "aborted", asked.grey)
            raise
        yield Delta("", finish="length" if answer.cut_off else "stop", prompt_tokens=7)

    async def check_health(self):
        if await self._call("is_dead"):
            raise RuntimeError("the engine has died")

    def shutdown(self):
        pass


def _delta(text, probabilities, alternatives):
    chosen = [(character, math.log(next(probabilities))) for character in text]
    return Delta(text, [Token(*token, (token, ("?", -5.0))[:alternatives]) for token in chosen])


def application(args):
    """An import path for a config. The script is the actor named `script`."""
    from serve_app.app import with_engine  # Not above, where every replica and script would wait for it.

    return with_engine(Settings(**args), partial(Playback, ray.get_actor("script", namespace="tests")))
