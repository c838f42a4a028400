"""NVIDIA cards as their driver reports them, and an `nvidia-smi` that lists them."""

import os
import shlex
from typing import NamedTuple


class Spec(NamedTuple):
    name: str
    capability: tuple
    memory_mib: int
    multiprocessors: int


CARDS = {
    "V100": Spec("Tesla V100-SXM2-16GB", (7, 0), 16384, 80),
    "T4": Spec("Tesla T4", (7, 5), 15360, 40),
    "L4": Spec("NVIDIA L4", (8, 9), 23034, 58),
    "H100": Spec("NVIDIA H100 80GB HBM3", (9, 0), 81559, 132),
    "B200": Spec("NVIDIA B200", (10, 0), 183359, 148),
}


def listing(*cards, driver="580.65.06", used_mib=0):
    """The answer to the one query that Sunray makes."""
    return "".join(
        f"{index}, GPU-{index}f00, {driver}, {'.'.join(map(str, spec.capability))}, "
        f"{spec.memory_mib}, {spec.memory_mib - used_mib}, {spec.name}\n"
        for index, spec in enumerate(CARDS[card] for card in cards)
    )


def with_nvidia_smi(folder, says, status=0):
    """A value for PATH."""
    folder.mkdir(exist_ok=True)
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\nprintf %s {shlex.quote(says)}\nexit {status}\n")
    (folder / "nvidia-smi").chmod(0o755)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
