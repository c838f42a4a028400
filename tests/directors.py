"""A test's side of the playback engine's `Script`."""

from functools import partial

import ray

from tests.in_process import LocalActor
from tests.playback import Playback, Script


class Director:
    """Calls the methods of a `Script` in this process, and waits for them."""

    def __init__(self):
        self.actor = LocalActor(Script())

    def _call(self, method, *args, **kwargs):
        return self.actor.call(method, *args, **kwargs).result()

    def __getattr__(self, method):
        return partial(self._call, method)

    def greys_asked(self):
        return [asked.grey for asked in self.seen("asked")]

    def make_engine(self):
        return partial(Playback, self.actor)


class RayDirector(Director):
    """The same for a `Script` that replicas can reach."""

    def __init__(self, name=None):
        on_head = {"num_cpus": 0, "resources": {"node:__internal_head__": 0.001}}
        self.actor = ray.remote(Script).options(name=name, namespace="tests", **on_head).remote()

    def _call(self, method, *args, **kwargs):
        return ray.get(getattr(self.actor, method).remote(*args, **kwargs))
