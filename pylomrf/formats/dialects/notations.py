"""How each dialect spells formulas, as differences from the shared grammar."""

import re

from pylomrf.errors import InputError, Location
from pylomrf.formats.grammar import Notation
from pylomrf.formats.lexical import CAPITAL, LOWER_NAME, QUOTED

NAME = r"[^\W\d][\w'-]*+"
WORD = rf"(?:{QUOTED}|[\w'.:;$~\\/+-][\w'.:;$~\\/+!-]*+)"  # a constant where nothing could be a variable

_LEVELS = (("<=>",), ("=>",), ("v",), ("^",))
_VARIABLE = r"[a-z][\w'-]*+"
_CONSTANT = rf"(?:-?[{CAPITAL}0-9_][\w'-]*+|{QUOTED})"
_NEVER = "(?!)"

# The marks of a template, `*p` and `p|q`, stay in the predicate's name until the template is expanded.
ALCHEMY = Notation(rf"(?:\*\s*)?{NAME}", NAME, _VARIABLE, _CONSTANT, "(?i:exist|forall)", _LEVELS)
TUFFY = Notation(
    NAME, NAME, LOWER_NAME, rf"(?:-?[0-9]++\.[0-9]++|-?[{CAPITAL}0-9_]\w*+|{QUOTED})", "(?i:exist)", _LEVELS
)
STANDARD = ALCHEMY._replace(
    function=_NEVER, quantifier="EXIST", connectives=(("<=>",), ("=>",), ("^",), ("v",)), bracketed_scope=True
)
PRAC = STANDARD._replace(
    predicate=rf"(?:\*\s*)?{NAME}(?:\s*\|\s*{NAME})*+",
    variable=r"\?[\w'-]++",
    constant=rf"(?:[\w'.:;$~\\/-](?:[\w'.:;$~\\/-]|!(?!=))*+|{QUOTED})",
    connectives=_LEVELS,
)

_SPELLINGS = {
    ALCHEMY: {"[": "(", "]": ")"},
    TUFFY: {"[": "(", "]": ")", "<>": "!=", "AND": "^", "&&": "^", "OR": "v", "||": "v", "NOT": "!", "+": ""},
    STANDARD: {"=/=": "!="},
    PRAC: {"=/=": "!="},
}
_SPELT = rf"{QUOTED}|[\[\]]|<>|&&|\|\||=/=|(?<=[\s\[(])(?:AND|OR|NOT)(?=[\s(])|\+(?=!?\w+\()"


def respelt(text: str, notation: Notation, start: Location) -> str:
    """A formula with the shared grammar's operators, each at the offset of the one that it stands for."""
    spellings = _SPELLINGS[notation]
    text = re.sub(_SPELT, lambda found: spellings.get(found[0], found[0]).ljust(len(found[0])), text)
    return _premises_joined(text, start) if notation is TUFFY else text


def tuffy_constant(text: str) -> str:
    """To Tuffy, "Anna" is Anna. Quotes stay only where a name needs them."""
    return text[1:-1] if re.fullmatch(r'"[\w.-]+"', text) else text


def _premises_joined(text: str, start: Location) -> str:
    """Tuffy's `a, b => c` as `a ^ b => c`."""
    quantifier = re.match(r"\s*(?i:exist)\s+\w+(?:\s*,\s*\w+)*", text)
    letters, depth, commas = list(text), 0, []
    for found in re.compile(rf"{QUOTED}|[(),]|=>").finditer(text, quantifier.end() if quantifier else 0):
        depth += {"(": 1, ")": -1}.get(found[0], 0)
        if found[0] == "," and depth == 0:
            commas.append(found.start())
        while found[0] == "=>" and commas:
            letters[commas.pop()] = "^"
    if commas:
        message = "a comma joins the premises before =>; join the other literals and conditions with v"
        raise InputError(message, Location(start.source, start.offset + commas[0]))
    return "".join(letters)
