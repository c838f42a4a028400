"""NVIDIA cards, and how much work each is given."""

import math
import shutil
import subprocess
from dataclasses import dataclass

# surya-ocr's figures for a 24 GB card, which it scales by memory.
_BASE_GB, _BASE_SEQUENCES, _BASE_TOKENS = 24, 32, 8192
_FEWEST_SEQUENCES, _FEWEST_TOKENS = 8, 2048  # For a small share of a card. Below these, batching is lost.
_FIRST_WITH_BFLOAT16 = 8.0  # Ampere's compute capability.
_UNSTATED = "[N/A]"  # The memory of a card that shares the machine's. It counts as 24 GB.
_NVIDIA_SMI_TIMEOUT_S = 30  # It hangs while a card is in a bad state.

# By Ray's `accelerator_type`, for a cluster that has no card yet. The A100 also comes with 80 GB.
MEMORY_GB = {
    "T4": 16,
    "L4": 24,
    "A10": 24,
    "A10G": 24,
    "A100": 40,
    "L40": 48,
    "L40S": 48,
    "H100": 80,
    "H200": 141,
    "B200": 180,
}


@dataclass(frozen=True)
class Card:
    name: str
    memory_gib: float
    capability: float = _FIRST_WITH_BFLOAT16

    @property
    def has_bfloat16(self) -> bool:
        return self.capability >= _FIRST_WITH_BFLOAT16

    def batch_limits(self, share: float) -> dict[str, int]:
        """vLLM's arguments for a replica that has this share of the card."""
        sold_as_gb = 4 * math.ceil(self.memory_gib / 4)  # A 24 GB L4 reports 22.5 GiB.
        scale = round(sold_as_gb * share) / _BASE_GB
        sequences = 8 * int(_BASE_SEQUENCES * scale / 8)  # CUDA graphs are captured in steps of eight.
        tokens = 2 ** int(math.log2(max(_BASE_TOKENS * scale, _FEWEST_TOKENS)))
        return {"max_num_seqs": max(sequences, _FEWEST_SEQUENCES), "max_num_batched_tokens": tokens}


@dataclass(frozen=True)
class InstalledCard:
    card: Card
    index: str
    uuid: str
    free_gib: float
    driver: str


class DriverError(Exception):
    pass


def installed_cards() -> list[InstalledCard]:
    """All of this machine's, whatever CUDA_VISIBLE_DEVICES says. A machine with no driver has none."""
    if not shutil.which("nvidia-smi"):
        return []
    query = "--query-gpu=index,uuid,driver_version,compute_cap,memory.total,memory.free,name"
    command = ["nvidia-smi", query, "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=_NVIDIA_SMI_TIMEOUT_S)
    except subprocess.TimeoutExpired:
        raise DriverError(f"nvidia-smi did not answer within {_NVIDIA_SMI_TIMEOUT_S} s.") from None
    try:
        listing.check_returncode()
        return [_installed_card(*row.split(", ", 6)) for row in listing.stdout.splitlines()]
    except (subprocess.CalledProcessError, TypeError, ValueError):
        raise DriverError(f"nvidia-smi says: {' '.join((listing.stdout + listing.stderr).split())}") from None


def _installed_card(
    index: str, uuid: str, driver: str, capability: str, total_mib: str, free_mib: str, name: str
) -> InstalledCard:
    total_gib, free_gib = (_BASE_GB if mib == _UNSTATED else float(mib) / 1024 for mib in (total_mib, free_mib))
    return InstalledCard(Card(name, total_gib, float(capability)), index, uuid, free_gib, driver)
