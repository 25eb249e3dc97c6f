"""Gives every name a spelling that a dialect allows, one to one. A name that is allowed already stays."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count
from typing import NamedTuple, TypeVar

from pylomrf.formats.dialects import Dialect
from pylomrf.formats.dialects.notations import tuffy_constant
from pylomrf.formats.lexical import QUOTED
from pylomrf.logic.builtins import ALIASES
from pylomrf.logic.syntax import Signature

Key = TypeVar("Key", str, Signature)

_QUANTIFIERS = "(?i:exist|forall)"
_BUILT_INS = [*(name for name, _ in ALIASES), "Substr", "concat"]


class Style(NamedTuple):
    """How a dialect spells one kind of name."""

    allowed: str
    repair: Callable[[str, str], str]  # given a name, and a suffix that sets it apart
    identity: Callable[[str], str] = str  # equal for the spellings that the dialect cannot tell apart

    def allows(self, name: str) -> bool:
        return re.fullmatch(self.allowed, name, re.ASCII) is not None


class Spelling(NamedTuple):
    predicate: Style
    constant: Style
    variable: Style
    type: Style
    function: Style


def renamed(keys: Iterable[Key], style: Style, overloading: bool = False) -> dict[Key, str]:
    """A different spelling for each name or signature. With `overloading`, the arity sets signatures apart."""
    spelt, taken, suffixes = dict[Key, str](), set[tuple[str, int]](), dict[str, count]()

    def claims(key: Key, name: str) -> bool:
        identity = style.identity(name), key.arity if overloading and isinstance(key, Signature) else 0
        if free := identity not in taken and style.allows(name):
            taken.add(identity)
            spelt[key] = name
        return free

    names = {key: key if isinstance(key, str) else key.name for key in keys}
    for key, name in [(key, name) for key, name in names.items() if not claims(key, name)]:
        if not claims(key, first := style.repair(name, "")):
            numbers = suffixes.setdefault(first, count(2))
            while not claims(key, style.repair(name, f"_{next(numbers)}")):
                pass
    return spelt


def _word(name: str) -> str:
    """ASCII letters, digits and _ only. Accents go, and a letter of another script becomes its code."""
    letters = (c for c in unicodedata.normalize("NFKD", name.strip('"?')) if not unicodedata.combining(c))
    return "".join("_" if not c.isalnum() else c if c.isascii() else f"u{ord(c):04x}" for c in letters)


def _starting(first: Callable[[str], str], letter: str) -> Callable[[str, str], str]:
    def repair(name: str, suffix: str) -> str:
        word = _word(name)
        return (first(word[0]) + word[1:] if word[:1].isalpha() else letter + word) + suffix

    return repair


def _quoted(name: str, suffix: str) -> str:
    inside = name[1:-1] if re.fullmatch(QUOTED, name) else json.dumps(name, ensure_ascii=False)[1:-1]
    return f'"{inside}{suffix}"'


def _other_than(*words: str) -> str:
    return f"(?!(?:{'|'.join(words)})$)"


_SMALL = Style(r"[a-z]\w*", _starting(str.lower, "x"))
_KEYWORDS = ["v", _QUANTIFIERS, *(name[0].lower() + name[1:] for name in _BUILT_INS)]
_VARIABLE = _SMALL._replace(allowed=_other_than("v", _QUANTIFIERS) + _SMALL.allowed)
_FUNCTION = _SMALL._replace(allowed=_other_than(*_KEYWORDS) + _SMALL.allowed)
_PREDICATE = Style(_other_than(*_KEYWORDS, "AND", "OR", "NOT") + r"[A-Za-z]\w*", _starting(str, "P"))

SPELLINGS: dict[Dialect, Spelling] = {
    "lomrf": Spelling(
        Style(_other_than(_QUANTIFIERS, *_BUILT_INS) + r"[A-Z]\w*", _starting(str.upper, "P")),
        Style(r"-?[A-Z0-9_]\w*", _starting(str.upper, "C")),
        *(_VARIABLE, _SMALL, _FUNCTION),
    ),
    "alchemy": Spelling(
        _PREDICATE,
        Style(rf"[A-Z][\w'-]*|-?[0-9]+|{QUOTED}", _quoted),
        *(_VARIABLE, _SMALL, _FUNCTION),
    ),
    "tuffy": Spelling(
        _PREDICATE._replace(identity=str.casefold),  # they become the names of SQL tables
        Style(_other_than("AND", "OR", "NOT") + rf"[A-Z]\w*|-?[0-9]+(?:\.[0-9]+)?|{QUOTED}", _quoted, tuffy_constant),
        *(_VARIABLE, _SMALL, _FUNCTION),
    ),
    "pracmln": Spelling(
        _PREDICATE,
        Style(_other_than("v", "EXIST") + rf"[\w-]+(?:\.[\w-]+)*|{QUOTED}", _quoted),
        Style(r"\?\w+", lambda name, suffix: f"?{_word(name) or 'x'}{suffix}"),
        *(_SMALL, _FUNCTION),
    ),
}
