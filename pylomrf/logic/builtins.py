"""Predicates and functions that are computed, not declared."""

import inspect
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from pylomrf.arrays import Ints
from pylomrf.errors import InputError
from pylomrf.logic.syntax import ARITHMETIC, COMPARISONS, IS, POSTFIX, Signature


@dataclass(frozen=True, slots=True)
class Builtin:
    """`compute` takes arrays of "integers", arrays of the constants' "codes", or one "text" per argument."""

    takes: Literal["integers", "codes", "text"]
    compute: Callable[..., Any]
    divides: bool = False  # undefined where the second argument is zero


def _quotient(dividend: Ints, divisor: Ints) -> Ints:
    return (dividend - np.fmod(dividend, divisor)) // divisor  # towards zero, as on the JVM


def _occurs_in(part: str, whole: str) -> bool:
    return part in whole


def _successor(number: Ints) -> Ints:
    return number + 1


def _predecessor(number: Ints) -> Ints:
    return number - 1


STANDARD: dict[Signature, Builtin] = {
    Signature("++", 1): Builtin("integers", _successor),
    Signature("--", 1): Builtin("integers", _predecessor),
    Signature("+", 2): Builtin("integers", operator.add),
    Signature("-", 2): Builtin("integers", operator.sub),
    Signature("*", 2): Builtin("integers", operator.mul),
    Signature("/", 2): Builtin("integers", _quotient, divides=True),
    Signature("%", 2): Builtin("integers", np.fmod, divides=True),
    Signature("concat", 2): Builtin("text", operator.add),
    Signature("=", 2): Builtin("codes", operator.eq),
    Signature(IS, 2): Builtin("codes", operator.eq),
    Signature("!=", 2): Builtin("codes", operator.ne),
    Signature("<", 2): Builtin("integers", operator.lt),
    Signature(">", 2): Builtin("integers", operator.gt),
    Signature("=<", 2): Builtin("integers", operator.le),
    Signature(">=", 2): Builtin("integers", operator.ge),
    Signature("Substr", 2): Builtin("text", _occurs_in),
}

# Other spellings of the standard built-ins.
ALIASES: dict[Signature, str] = {
    **{Signature(name, 1): symbol for symbol, name in POSTFIX.items()},
    **{Signature(name, 2): symbol for symbol, name in (ARITHMETIC | COMPARISONS).items()},
}


def with_custom(functions: Iterable[Callable[..., Any]]) -> dict[Signature, Builtin]:
    """The standard built-ins and these Python functions, each of which takes its constants as strings.

    A function whose name starts with a capital is a predicate. Any other returns a constant, or None for undefined.
    """
    builtins = dict(STANDARD)
    for function in functions:
        name = getattr(function, "__name__", "")
        if not name[:1].isalpha():
            raise InputError(f"a built-in must be a function whose name starts with a letter, not {function!r}")
        builtins[Signature(name, len(inspect.signature(function).parameters))] = Builtin("text", function)
    return builtins
