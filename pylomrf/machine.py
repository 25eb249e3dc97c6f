"""How much memory and how many cores this process may use."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

ASSUMED_MEMORY = 16 << 30  # where the system does not say


@cache
def memory_bytes() -> int:
    """The least of the physical memory, the address-space limit and the container's limit."""
    if sys.platform == "win32":
        return ASSUMED_MEMORY
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limit for limit in limits if limit > 0)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
