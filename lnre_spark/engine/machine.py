"""The cores and memory that this process may use, also inside a container."""

import contextlib
import math
import os
from pathlib import Path

_ASSUMED_MEMORY = 8 << 30


def cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with contextlib.suppress(OSError, ValueError):  # no quota reads "max"
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return min(usable or 1, math.ceil(int(quota) / int(period)))
    return usable or 1


def memory() -> int:
    """In bytes."""
    limits = []
    with contextlib.suppress(AttributeError, ValueError):  # Windows has no sysconf
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits, default=_ASSUMED_MEMORY)
