"""Timing contenders against each other on a machine whose speed drifts.

All start their work, and then run in short turns while the others' processes are stopped. So they meet the same
drift, and none shares the cores with another's idle server.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import psutil

_TURN_S = 0.5
_HEARTBEAT_S = 0.05  # For a contender that has finished, or its server's parts would take each other for dead.


@dataclass(frozen=True)
class Contender:
    work: Callable[[], object]
    pages: int
    processes: Sequence[psutil.Process] = ()  # Those that do the work, with their descendants.


def interleave(contenders: Mapping[str, Contender], rounds: int) -> dict[str, list[float]]:
    """Each contender's pages a second in each round. One that names no processes does all its work in one turn."""
    speeds: dict[str, list[float]] = {name: [] for name in contenders}
    names = list(contenders)
    for number in range(rounds):
        first = number % len(names)
        for name, seconds in _round({name: contenders[name] for name in names[first:] + names[:first]}).items():
            speeds[name].append(contenders[name].pages / seconds)
            print(f"round {number + 1}: {name} {speeds[name][-1]:.3g} pages/s", flush=True)
    return speeds


def _round(contenders: Mapping[str, Contender]) -> dict[str, float]:
    seconds = dict.fromkeys(contenders, 0.0)
    started: dict[str, Future[object]] = {}
    unfinished = set(contenders)
    with ThreadPoolExecutor(len(contenders)) as threads, ExitStack() as stack:
        pauses = {name: stack.enter_context(ExitStack()) for name in contenders}
        for name, contender in contenders.items():
            _pause(contender.processes, pauses[name])
        while unfinished:
            for name, contender in contenders.items():
                start = time.perf_counter()
                pauses[name].close()
                if name in unfinished:
                    work = started[name] = started.get(name) or threads.submit(contender.work)
                    done, _ = wait([work], _TURN_S if contender.processes else None)
                    seconds[name] += time.perf_counter() - start
                    if done:
                        work.result()
                        unfinished.remove(name)
                else:
                    time.sleep(_HEARTBEAT_S)
                _pause(contender.processes, pauses[name])
    return seconds


def _pause(roots: Sequence[psutil.Process], until: ExitStack) -> None:
    for root in roots:
        for process in (root, *root.children(recursive=True)):
            until.callback(_unless_ended, process.resume)
            _unless_ended(process.suspend)


def _unless_ended(signal: Callable[[], None]) -> None:
    with suppress(psutil.NoSuchProcess):
        signal()
