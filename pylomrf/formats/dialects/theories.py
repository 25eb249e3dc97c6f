"""Reads the statements of an Alchemy, Tuffy or pracmln theory. What they mean is left to `meaning`."""

import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pyparsing as pp

from pylomrf.errors import InputError, Location, Source
from pylomrf.formats import grammar, mln
from pylomrf.formats.dialects import Dialect, weights
from pylomrf.formats.dialects.notations import ALCHEMY, NAME, PRAC, STANDARD, TUFFY, WORD, respelt
from pylomrf.formats.grammar import Notation
from pylomrf.formats.lexical import LOWER_NAME, NUMBER, QUOTED, without_comments
from pylomrf.logic.syntax import Constant, Sentence, Signature, atoms_in
from pylomrf.logic.theory import FunctionType

DOMAIN = re.compile(rf"({NAME})\s*=\s*\{{((?:{QUOTED}|[^{{}}\"])*+)\}}")

_TYPE = rf":?({NAME})([!?]?)(?:[ \t]+\w+([!?]?))?"  # Tuffy may name an argument after its type
_DECLARATION = re.compile(rf"(\**)\s*({NAME})\s*\(\s*((?:{_TYPE}\s*(?:,\s*{_TYPE}\s*)*+)?)\)")
_FUNCTION = re.compile(rf"(?!(?i:exist|forall)\s)({NAME})\s+({NAME})\s*\(\s*((?:{NAME}\s*(?:,\s*{NAME}\s*)*+)?)\)")
_GOES_ON = re.compile(r"(?:[\^,(]|=>|\sv)$")
_FOLLOWS_ON = re.compile(r"[\^,)]|<?=>|v\s")
_NO_COUNTERPART: dict[Dialect, dict[str, str]] = {
    "alchemy": {
        rf"^{NUMBER}\s*:\s*{NUMBER}": "a utility",
        rf"\)\s*\*\s*(?:\(|{NAME}\s*\([^()]*\)\s*\.?$)": "the numeric term of a hybrid model",
        r"^#\s*include.*\.cpp": "a linked C++ function (see -dynamic for Python ones)",
    },
    "tuffy": {r":-": "a Datalog rule (:-)", r":=": "a scoping rule (:=)", "/": "a division of decimal numbers"},
    "pracmln": {
        rf"^(?:P|R|SE)\(.*\)\s*=\s*{NUMBER}$": "a constraint on a probability",
        r"\bcount\(\s*\w+\(": "a count constraint",
    },
}


class Exclusive(NamedTuple):
    """The arguments marked ! (exactly one value for each choice of the others) or ? (at most one)."""

    positions: tuple[int, ...]
    exact: bool
    where: Location


class Template(NamedTuple):
    """A sentence that may stand for several."""

    sentence: Sentence
    unique: tuple[str, ...] = ()  # the variables of pracmln's #unique
    weighted_by: str = ""  # the variable of Tuffy's `x: clause`


@dataclass
class Draft:
    """What a file and its includes say, in their own spelling."""

    dialect: Dialect
    notation: Notation
    domains: dict[str, dict[str | range, None]] = field(default_factory=dict)
    predicates: dict[Signature, tuple[str, ...]] = field(default_factory=dict)
    functions: dict[Signature, FunctionType] = field(default_factory=dict)
    templates: list[Template] = field(default_factory=list)
    closed: set[Signature] = field(default_factory=set)
    exclusive: dict[Signature, Exclusive] = field(default_factory=dict)
    fixed: list[Location] = field(default_factory=list)  # the weights that learning must leave alone
    files: list[str] = field(default_factory=list)


def read_draft(source: Source, dialect: Dialect, constants: Collection[str] = ()) -> Draft:
    """`constants` are those of the evidence, which can tell pracmln's two grammars apart."""

    def read(notation: Notation) -> Draft:
        _Reader(draft := Draft(dialect, notation)).read(source, ())
        return draft

    if dialect != "pracmln":
        return read(ALCHEMY if dialect == "alchemy" else TUFFY)
    if named := re.search(r"(?m)^[ \t]*+//.*\b(PRAC|Standard)Grammar\b", source.text):
        return read(PRAC if named[1] == "PRAC" else STANDARD)
    text = re.sub(QUOTED, "", without_comments(source))
    if re.search(r"\?\w|\|", text):
        return read(PRAC)
    if re.search(r"\+[a-z]\w*\s*[,)]|EXIST\s", text):
        return read(STANDARD)
    prac = read(PRAC)
    terms = (term for template in prac.templates for atom in atoms_in(template.sentence.formula) for term in atom.args)
    small = {term.name for term in terms if isinstance(term, Constant) and term.name[0].islower()}
    if small.difference(constants, *prac.domains.values()):
        return read(STANDARD)
    if not small and re.search(r"\sv\s", text) and "^" in text:
        for this, that in zip(prac.templates, read(STANDARD).templates, strict=False):
            if this != that:
                message = "v binds tighter than ^ in pracmln's StandardGrammar, and looser in its PRACGrammar"
                advice = "add brackets, or the line // StandardGrammar or // PRACGrammar"
                raise InputError(f"{message}; {advice}", this.sentence.where)
    return prac


def members(found: re.Match[str], start: Location) -> list[str | range]:
    """The constants in a match of DOMAIN."""
    integer, listed = r"-?[0-9]{1,18}", list[str | range]()
    for item in re.finditer(rf"({integer})\s*,?\s*\.\.\.\s*,?\s*({integer})\b|({WORD})\s*(?:,|$)|[^\s,]", found[2]):
        where = Location(start.source, start.offset + found.start(2) + item.start())
        if not item[1] and (not item[3] or item[3].startswith("..")):
            raise InputError("expected constants separated by commas, or a range such as {1,...,9}", where)
        listed.append(item[3] or mln.integer_range(item[1], item[2], where))
    return listed


def statements(source: Source) -> Iterator[tuple[str, Location]]:
    """The lines that are not blank, each joined with those that plainly go on with it."""
    text = without_comments(source)
    start = stop = -1
    waiting, braces = False, False
    for line in re.finditer(r"\S(?:.*\S)?", text):
        if start >= 0 and not (waiting or braces or _FOLLOWS_ON.match(line[0])):
            yield text[start:stop], Location(source, start)
            start = -1
        start, stop, bare = line.start() if start < 0 else start, line.end(), re.sub(QUOTED, '""', line[0])
        waiting, braces = bool(_GOES_ON.search(bare[-2:])), (braces or "{" in bare) and "}" not in bare
    if start >= 0:
        yield text[start:stop], Location(source, start)


class _Reader:
    def __init__(self, draft: Draft):
        self.draft = draft
        self.unique: tuple[str, ...] = ()
        self.variables: dict[str, float] = {}

    def read(self, source: Source, chain: tuple[Path, ...]) -> None:
        draft, chain = self.draft, (*chain, Path(source.name))
        draft.files.append(source.name)
        for text, where in statements(source):
            self._refuse_the_untranslatable(text, where)
            if include := re.fullmatch(r'#\s*include\s*["<]([^">\0]+)[">]', text):
                self.read(mln.included(include[1], where, chain, len(draft.files)), chain)
            elif text[0] in "#$" and draft.dialect == "pracmln" and self._directs(text, where):
                continue
            elif domain := DOMAIN.fullmatch(text):
                draft.domains.setdefault(domain[1], {}).update(dict.fromkeys(members(domain, where)))
            elif draft.dialect == "alchemy" and (function := _FUNCTION.fullmatch(text)):
                types = tuple(re.findall(NAME, function[3]))
                declared, signature = FunctionType(function[1], types), Signature(function[2], len(types))
                if draft.functions.setdefault(signature, declared) != declared or signature in draft.predicates:
                    raise InputError(f"{signature} is already declared as something else", where)
            elif not self._declares(text, where):
                draft.templates.append(self._template(text, where))
                self.unique = ()

    def _refuse_the_untranslatable(self, text: str, where: Location) -> None:
        bare = text if text[0] == "#" else re.sub(QUOTED, lambda found: " " * len(found[0]), text)
        for pattern, name in _NO_COUNTERPART[self.draft.dialect].items():
            if found := re.search(pattern, bare):
                place = Location(where.source, where.offset + found.start())
                raise InputError(f"{name} has no counterpart in the other dialects, so it cannot be read", place)

    def _directs(self, text: str, where: Location) -> bool:
        variable = re.fullmatch(r"(\$\w+)\s*=\s*(.+)", text)
        if unique := re.fullmatch(r"#unique\s*\{(.*)\}", text):
            self.unique = tuple(name.strip().removeprefix("+") for name in unique[1].split(","))
        elif variable:
            self.variables[variable[1]] = weights.evaluated(variable[2], self.variables, where)
        elif text == "#fixweight":
            self.draft.fixed.append(where)
        elif text[0] == "#" and text not in (
            "#fuzzy",
            "#group",
            "#group.",
        ):  # fuzzy evidence is refused where it stands
            raise InputError(f"the directive {text.split()[0][:30]} has no counterpart in the other dialects", where)
        return bool(variable) or text[0] == "#"

    def _declares(self, text: str, where: Location) -> bool:
        """A bare atom declares its predicate the first time. Later it is a formula, unless it marks arguments."""
        draft, found = self.draft, _DECLARATION.fullmatch(text)
        if found is None or (found[1] and draft.dialect != "tuffy"):
            return False
        arguments = re.findall(_TYPE, found[3])
        signature, types = Signature(found[2], len(arguments)), tuple(argument[0] for argument in arguments)
        marks = [before or after for _, before, after in arguments]
        known = draft.predicates.get(signature)
        if known is not None and not (any(marks) or found[1]) and (draft.templates or known != types):
            return False
        if draft.predicates.setdefault(signature, types) != types or signature in draft.functions:
            raise InputError(f"{signature} is already declared as something else", where)
        if found[1]:
            draft.closed.add(signature)
        if "?" in marks and "!" in marks:
            raise InputError("mark a predicate's arguments with ! or with ?, not both", where)
        if any(marks):
            draft.exclusive[signature] = Exclusive(tuple(i for i, m in enumerate(marks) if m), "!" in marks, where)
        return True

    def _template(self, text: str, where: Location) -> Template:
        draft, hard = self.draft, text.endswith(".")
        text, weight, length, weighted_by = text.removesuffix("."), None, 0, ""
        if draft.dialect == "pracmln":
            bare = hard and not re.match(rf"{NUMBER}\s+[^\s=]", text)
            if length := 0 if bare else weights.weight_length(text):
                weight = weights.evaluated(text[:length], self.variables, where)
            weight, hard = (None, True) if weight == math.inf else (weight, hard)
        elif found := re.match(rf"(@?)\s*({NUMBER})(?!\s*(?:{grammar.COMPARISON}|,))", text):
            weight, length = float(found[2]), found.end()
            draft.fixed += [where] * len(found[1])
        elif draft.dialect == "tuffy" and (found := re.match(rf"({LOWER_NAME})\s*:", text)):
            weighted_by, length = found[1], found.end()
        if re.match(r"-?[0-9]+,[0-9]", text):
            raise InputError("write a weight with a decimal point, not a comma", where)
        mln.check_weight(1.0 if weighted_by else weight, hard, where)
        start = Location(where.source, where.offset + length)
        plain = respelt(text[length:], draft.notation, start)
        (formula,) = grammar.parse_piece(_whole_formula(draft.notation), plain, start, lambda text, offset: "")
        return Template(Sentence(formula, weight, hard, where), self.unique, weighted_by)


@cache
def _whole_formula(notation: Notation) -> pp.ParserElement:
    return grammar.formula(notation) - pp.StringEnd().set_name("a connective or the end of the line")
