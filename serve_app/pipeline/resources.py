"""How much memory and disk this machine can spare."""

import resource
import shutil
from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMITS = "/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"  # cgroups 2 and 1.
# Of a disk, for the pages of jobs that have been accepted, and for logs.
_KEPT_SHARE, _MOST_KEPT = 0.1, 2**30


def memory_bytes() -> int:
    """The machine's, unless the container or the process has a lower limit."""
    limits = [psutil.virtual_memory().total]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # It says "max" if there is none.
            limits.append(int(Path(path).read_text()))
    return min(limit for limit in limits if limit > 0)


def has_disk_for(size: int, folder: Path) -> bool:
    """The folder need not exist yet."""
    disk = shutil.disk_usage(next(filter(Path.exists, (folder, *folder.parents))))
    if not disk.total:  # Some network filesystems tell no sizes.
        return True
    return disk.free - size >= min(disk.total * _KEPT_SHARE, _MOST_KEPT)
