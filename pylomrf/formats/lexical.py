"""Tokens and comments, which theory and evidence files share."""

import re

from pylomrf.errors import InputError, Location, Source

CAPITAL = "A-ZÀ-ÖØ-ÞΑ-ΩЀ-Я"
LOWER_NAME = r"[a-z]\w*+"
PREDICATE = rf"[{CAPITAL}]\w*+"
CONSTANT = rf"-?[{CAPITAL}0-9_]\w*+"
NUMBER = r"[-+]?(?>[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?+"
QUOTED = r'"(?<!\\")(?:[^"\\\n]|\\.)*+"'  # a constant of the other dialects

_ODD_SPACES = [*"\r\f\v\xa0\u2028\u2029\u202f\u3000\ufeff", *map(chr, range(0x2000, 0x200C))]
# Each alternative starts with a plain character, which lets `re` skip quickly to the next of them.
_IGNORED = re.compile("|".join([QUOTED, r"//[^\r\n]*", r"/\*(?s:.*?\*/|.*)", *_ODD_SPACES]))


def without_comments(source: Source) -> str:
    """The text with plain spaces for comments and unusual white space, so that offsets stay as they are."""

    def blank(match: re.Match[str]) -> str:
        found = match[0]
        if found.startswith("/*") and not found.endswith("*/", 2):
            raise InputError("this comment is never closed with */", Location(source, match.start()))
        return found if found[0] == '"' else "\n".join(" " * len(line) for line in found.split("\n"))

    return _IGNORED.sub(blank, source.text)


def is_constant(text: str) -> bool:
    return re.fullmatch(CONSTANT, text) is not None


def is_predicate(text: str) -> bool:
    return re.fullmatch(PREDICATE, text) is not None


def constant_advice(text: str) -> str:
    """Why some text is not a constant."""
    if re.fullmatch(NUMBER, text):
        return f"{text} is not a constant: a number must be a plain integer"
    if is_constant(capitalised := text[:1].upper() + text[1:]):
        return f"{text} is not a constant, since it starts with a small letter; did you mean {capitalised}?"
    return f"{text!r} is not a constant: use letters, digits and _ only, starting with a capital, a digit or _"
