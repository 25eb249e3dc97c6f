"""Python files whose functions become built-in predicates and functions."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pylomrf.errors import InputError
from pylomrf.files import StrPath

_EXAMPLE = """Write each built-in as a function of strings in a Python file, and name that file instead:
    def IsEven(number):    # a capital makes it a predicate
        return int(number) % 2 == 0
    def twice(number):     # a small letter makes it a function
        return 2 * int(number)"""


def read_builtins(paths: Iterable[StrPath]) -> list[Callable[..., Any]]:
    """Run each file, and return the public functions that it defines."""
    functions: list[Callable[..., Any]] = []
    for path in paths:
        import runpy

        if Path(path).suffix != ".py":
            raise InputError(f"{path} is not a Python file, and JVM classes cannot be loaded.\n{_EXAMPLE}")
        try:
            names = runpy.run_path(str(path), run_name="plugin")
        except Exception as error:
            raise InputError(f"cannot load {path}: {type(error).__name__}: {error}") from error
        own = (value for value in names.values() if inspect.isfunction(value) and value.__module__ == "plugin")
        functions += [function for function in own if function.__name__[0].isalpha()]
    return functions
