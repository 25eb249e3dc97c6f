"""How the kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numba.core import event

from pylomrf import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Without its runtime numba counts no references, which would otherwise cost more than the loops themselves.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# numba's cache notices edits to a kernel's own file only, so each cached name holds a checksum of them all.
_CHECKSUM = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

# A routine is compiled again for each type of integer, and each literal, that it is called with. This gives one type.
whole: Callable[[Any], int] = np.int64  # type: ignore[assignment]
# An unsigned index spares numba the test for a negative one.
unsigned: Callable[[Any], int] = np.uint32  # type: ignore[assignment]


def kernel(function: Function) -> Function:
    """A function that Python calls."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # neither the installation nor the user's cache folder can be written
        return njit(**_OPTIONS)(function)


def routine(function: Function) -> Function:
    """A function that only kernels call."""
    return njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A routine so small or so hot that a call would cost too much."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


class _Announcer(event.Listener):
    announced = False

    def on_start(self, happening: Any) -> None:
        if not self.announced and happening.data["dispatcher"].py_func.__module__.startswith(__package__):
            self.announced = True
            kept = happening.data["dispatcher"].stats.cache_path is not None
            later = "is kept for later" if kept else "cannot be kept; set NUMBA_CACHE_DIR to a writable folder"
            progress.notice(f"Compiling the sampling and search kernels. This takes some seconds, and {later}.")

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
