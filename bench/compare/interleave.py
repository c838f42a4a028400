"""Timing sides against each other on a machine whose speed drifts.

All sides start their work, and then run in short turns while the others' processes are stopped. So they meet the same
drift, and none shares the cores with another's idle server.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import psutil

_TURN_S = 0.5
_BREATH_S = 0.05  # For a side that has finished, or its server's parts would take each other for dead.


@dataclass(frozen=True)
class Side:
    work: Callable[[], object]
    pages: int
    processes: Sequence[psutil.Process] = ()  # Those that do the work, with their descendants.


def race(sides: Mapping[str, Side], rounds: int) -> dict[str, list[float]]:
    """Each side's pages a second in each round. A side that names no processes does all its work in one turn."""
    speeds: dict[str, list[float]] = {name: [] for name in sides}
    names = list(sides)
    for number in range(rounds):
        first = number % len(names)
        for name, seconds in _round({name: sides[name] for name in names[first:] + names[:first]}).items():
            speeds[name].append(sides[name].pages / seconds)
            print(f"round {number + 1}: {name} {speeds[name][-1]:.3g} pages/s", flush=True)
    return speeds


def _round(sides: Mapping[str, Side]) -> dict[str, float]:
    seconds = dict.fromkeys(sides, 0.0)
    started: dict[str, Future[object]] = {}
    unfinished = set(sides)
    with ThreadPoolExecutor(len(sides)) as threads, ExitStack() as stack:
        pauses = {name: stack.enter_context(ExitStack()) for name in sides}
        for name, side in sides.items():
            _pause(side.processes, pauses[name])
        while unfinished:
            for name, side in sides.items():
                start = time.perf_counter()
                pauses[name].close()
                if name in unfinished:
                    work = started[name] = started.get(name) or threads.submit(side.work)
                    done, _ = wait([work], _TURN_S if side.processes else None)
                    seconds[name] += time.perf_counter() - start
                    if done:
                        work.result()
                        unfinished.remove(name)
                else:
                    time.sleep(_BREATH_S)
                _pause(side.processes, pauses[name])
    return seconds


def _pause(roots: Sequence[psutil.Process], until: ExitStack) -> None:
    for root in roots:
        for process in (root, *root.children(recursive=True)):
            until.callback(_unless_ended, process.resume)
            _unless_ended(process.suspend)


def _unless_ended(signal: Callable[[], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        signal()
