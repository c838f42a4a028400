"""An engine that plays back answers. It knows a page, or a part of one, by the grey at its centre."""

import asyncio
import os
from collections import defaultdict
from dataclasses import dataclass

import pymupdf
import ray

from deployments.inference.engines import Answer


def grey_pdf(*greys, size=(144, 144), patches=()):
    """A page of each grey. `patches` are pairs of a box in thousandths and a grey, painted on every page."""
    with pymupdf.open() as document:
        for grey in greys:
            page = document.new_page(width=size[0], height=size[1])
            for box, shade in [((0, 0, 1000, 1000), grey), *patches]:
                rectangle = pymupdf.Rect(box) * pymupdf.Matrix(size[0] / 1000, size[1] / 1000)
                page.draw_rect(rectangle, color=None, fill=[(shade + 0.25) / 255] * 3)
        return document.tobytes()


def div(html, label="Text", bbox="100 100 900 200"):
    return f'<div data-bbox="{bbox}" data-label="{label}">{html}</div>'


@dataclass(frozen=True)
class Asked:
    grey: int
    text: str
    size: tuple
    max_tokens: int
    constrained: bool

    @classmethod
    def of(cls, prompt):
        width, height = prompt.pixels.size
        grey = int(prompt.pixels.array[height // 2, width // 2, 0])
        return cls(grey, prompt.text, (width, height), prompt.max_tokens, bool(prompt.json_schema))


@ray.remote(num_cpus=0)
class Script:
    """What the engine is to answer and what it has been asked, where a test can reach both."""

    def __init__(self):
        self.reset()

    def reset(self, answers=None, held=(), unpreparable=()):
        """`answers` maps a grey, or a grey and a prompt, to text, an `Answer` or an exception."""
        self.answers, self.unpreparable, self.dead = answers or {}, unpreparable, False
        self.gates = {grey: asyncio.Event() for grey in held}
        self.log = defaultdict(list)

    def release(self, *greys):
        for grey in greys or self.gates:
            self.gates[grey].set()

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
        if asked.grey in self.gates:
            await self.gates[asked.grey].wait()
        return answers.get((asked.grey, asked.text), answers.get(asked.grey, div(f"<p>grey {asked.grey}</p>")))


class Playback:
    def __init__(self, script, _arguments):
        self._script = script
        script.record.remote("gpus", os.environ.get("CUDA_VISIBLE_DEVICES"))

    async def prepare(self, prompts):
        batch = [Asked.of(prompt) for prompt in prompts]
        if not await self._script.prepare.remote(batch):
            raise ValueError("the processor refused an image")
        return batch

    async def generate(self, _prompt, asked):
        try:
            answer = await self._script.answer.remote(asked)
        except asyncio.CancelledError:
            self._script.record.remote("aborted", asked.grey)
            raise
        if isinstance(answer, Exception):
            raise answer
        return Answer(answer) if isinstance(answer, str) else answer

    async def check_health(self):
        if await self._script.is_dead.remote():
            raise RuntimeError("the engine has died")

    def shutdown(self):
        pass


class Director:
    """A test's side of a `Script`: its methods, called and waited for."""

    def __init__(self):
        self.actor = Script.remote()

    def __getattr__(self, method):
        return lambda *args, **kwargs: ray.get(getattr(self.actor, method).remote(*args, **kwargs))

    def greys_asked(self):
        return [asked.grey for asked in self.seen("asked")]
