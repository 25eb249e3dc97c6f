"""Measures whole processes, for the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

PYLOMRF = [sys.executable, "-m", "pylomrf"]


class Usage(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float  # the peak of the largest process; never less than the size of the one that measures


def measured(command: Sequence[str | Path], **how: Any) -> Usage:
    """Run a command to its end, or stop with its message if it fails."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **how) as process:
        said = process.stderr.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{said}")
    kilobytes = used.ru_maxrss / (1024 if sys.platform == "darwin" else 1)
    return Usage(time.perf_counter() - started, used.ru_utime + used.ru_stime, kilobytes / 1024)
