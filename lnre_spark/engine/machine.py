"""The cores and memory that this process may use, also inside a container."""

import contextlib
import ctypes
import functools
import math
import os
import platform
from pathlib import Path

_ASSUMED_MEMORY = 8 << 30
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # as glibc numbers them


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


@functools.cache
def keep_freed_memory() -> None:
    """Keep a worker's freed arrays for the next partition: fresh memory is slow."""
    _tune_malloc(_TRIM_THRESHOLD, 128 << 20)
    _tune_malloc(_MMAP_THRESHOLD, 32 << 20)


def share_freed_memory(heaps: int) -> None:
    """Or each of many short-lived threads keeps a heap of its own."""
    _tune_malloc(_ARENA_MAX, heaps)


def _tune_malloc(setting: int, value: int) -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(setting, value)
