"""pracmln's weights, which are Python expressions. Only arithmetic is evaluated."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from pylomrf.errors import InputError, Location, listing

MAX_LENGTH = 500

_NUMBERS = {"e": math.e, "pi": math.pi, "inf": math.inf}
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "logx": lambda chance: math.log(chance) if chance else -100.0,
    **{name: getattr(math, name) for name in ("log", "log2", "log10", "exp", "sqrt", "pow")},
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_START = re.compile(rf"[-+(\s]*+(?:[0-9.$]|(?:math\.)?(?:{'|'.join(_FUNCTIONS)})\(|(?:{'|'.join(_NUMBERS)})[-+*/\s])")


def weight_length(statement: str) -> int:
    """How much of a statement is its weight: up to the first space outside brackets, if it starts as one."""
    depth = 0
    for found in re.finditer(r"[()]|\s", statement) if _START.match(statement) else ():
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if depth == 0 and found[0].isspace():
            return found.start()
    return 0


def evaluated(text: str, variables: Mapping[str, float], where: Location) -> float:
    """The value of an expression, in which `$name` is one of the variables."""
    names = _NUMBERS | {name.replace("$", "_"): value for name, value in variables.items()}

    def value(node: ast.AST) -> float:
        match node:
            case ast.Constant(int() | float() as number):
                return float(number)
            case ast.Name(name):
                return names[name]
            case ast.UnaryOp(sign, operand):
                return _OPERATORS[type(sign)](value(operand))
            case ast.BinOp(left, sign, right):
                return _OPERATORS[type(sign)](value(left), value(right))
            case ast.Call(ast.Name(name), arguments, []):
                return _FUNCTIONS[name](*map(value, arguments))
        raise SyntaxError

    try:
        if len(text) > MAX_LENGTH or not re.fullmatch(
            r"(?:[\s(),.*/+-]|[0-9]+(?:e[-+]?[0-9]+)?(?!\w)|[$a-z]\w*+)++", text
        ):
            raise SyntaxError
        return value(ast.parse(text.strip().replace("$", "_").replace("math.", ""), mode="eval").body)
    except (ArithmeticError, ValueError):
        raise InputError(f"the weight {text} has no value; for a probability of 0, write logx(0)", where) from None
    except (SyntaxError, KeyError, TypeError, RecursionError, MemoryError):
        message = f"a weight holds numbers, arithmetic and {listing(_FUNCTIONS, 9)}, unlike {text[:40]!r}"
        raise InputError(message, where) from None
