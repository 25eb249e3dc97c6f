"""LoMRF's theory files (.mln)."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyparsing as pp

from pylomrf.errors import InputError, Location, Source, TooLargeError, warn
from pylomrf.files import StrPath, read_source
from pylomrf.formats import grammar
from pylomrf.formats.grammar import COMPARISON, building, here, token
from pylomrf.formats.lexical import LOWER_NAME, NUMBER, constant_advice, is_constant
from pylomrf.logic.builtins import STANDARD, Builtin
from pylomrf.logic.syntax import Atom, Rule, Sentence, Signature, Variable
from pylomrf.logic.theory import FunctionType, Theory

MAX_RANGE = 50_000_000
MAX_WEIGHT = 1e12
MAX_INCLUDES = 1000
MAX_INCLUDE_DEPTH = 50

_SAVED_BY_PRACMLN = r"(?s)\A\s*+// domain declarations\n(?>.*?// predicate declarations\n).*?// formulas\n"
_ADVICE = [
    (r",[0-9]", "write a decimal point, not a comma"),
    (r"&|\band\b|\bAND\b|∧", "'and' is written ^"),
    (r"\||\bor\b|\bOR\b|\bV\b|∨", "'or' is written v"),  # noqa: RUF001
    (r"~|\bnot\b|\bNOT\b|¬", "'not' is written !"),
    (r"<?->|→|⇒", "implication is written => and equivalence <=>"),
    (r"<=|<-|⇐", "a rule is written Head :- Body"),
    (r"(?i:exists?|forall)\b", "the quantifiers are written Exist x and Forall x"),
    (r"[\"'“‘]", "constants are not quoted; they start with a capital, a digit or _"),  # noqa: RUF001
    (r"[#%;]", "comments start with //"),
    (r"\.[0-9]", "a constant cannot be a decimal number"),
    (r"[a-z]\w*\s*\(", "the name of a predicate starts with a capital"),
    (r"[A-Z]\w*\s*=\s*\{", "the name of a type starts with a small letter"),
    (r"[A-Z]\w*+(?!\s*\()", "an atom needs brackets, even with no arguments"),
    (r"\)", "no bracket is open here"),
]


class _Domain(NamedTuple):
    name: str
    members: tuple[str | range, ...]


class _Function(NamedTuple):
    signature: Signature
    type: FunctionType
    where: Location


class _Include(NamedTuple):
    path: str
    where: Location


def read_theory(path: StrPath, builtins: Mapping[Signature, Builtin] = STANDARD) -> Theory:
    return parse_theory(read_source(path), builtins)


def parse_theory(source: Source, builtins: Mapping[Signature, Builtin] = STANDARD) -> Theory:
    reader = _Reader()
    try:
        reader.read(source, chain=())
    except InputError as error:
        from pylomrf.formats.hints import hinted

        raise hinted(error) from None
    if saved := re.search(_SAVED_BY_PRACMLN, source.text) if "// domain declarations" in source.text else None:
        message = "pracmln saves files with these headings, and its weights and connectives mean something else"
        warn(f"{message}; if this is one, use --dialect pracmln", Location(source, saved.start()))
    domains = {name: tuple(members) for name, members in reader.domains.items()}
    return Theory(domains, reader.predicates, reader.functions, tuple(reader.sentences), builtins, tuple(reader.files))


def theory_text(theory: Theory) -> str:
    """The text of a theory file that reads back as this theory."""
    sections = [
        [f"{name} = {{{', '.join(map(_member_text, members))}}}" for name, members in theory.domains.items()],
        [f"{name}({', '.join(types)})" for (name, _), types in theory.predicates.items()],
        [f"{result} {name}({', '.join(types)})" for (name, _), (result, types) in theory.functions.items()],
        [_sentence_text(sentence, theory) for sentence in theory.sentences],
    ]
    return "\n".join("".join(f"{line}\n" for line in section) for section in sections if section)


def _member_text(member: str | range) -> str:
    return member if isinstance(member, str) else f"{member[0]},...,{member[-1]}"


def _sentence_text(sentence: Sentence, theory: Theory) -> str:
    declared = _as_declaration(sentence)
    mistakable = declared is not None and theory.predicates.get(declared[0], declared[1]) == declared[1]
    return f"({sentence})" if mistakable else str(sentence)


def _as_declaration(sentence: Sentence) -> tuple[Signature, tuple[str, ...]] | None:
    """What a sentence would declare, if it has the look of a predicate's declaration."""
    atom = sentence.content
    if sentence.hard or sentence.weight is not None or not isinstance(atom, Atom) or atom.is_comparison:
        return None
    plain = all(isinstance(term, Variable) and not term.per_constant for term in atom.args)
    return (atom.signature, tuple(term.name for term in atom.args)) if plain else None


@dataclass
class _Reader:
    """Gathers the statements of a file and of all that it includes."""

    domains: dict[str, dict[str | range, None]] = field(default_factory=dict)
    predicates: dict[Signature, tuple[str, ...]] = field(default_factory=dict)
    functions: dict[Signature, FunctionType] = field(default_factory=dict)
    sentences: list[Sentence] = field(default_factory=list)
    files: list[str] = field(default_factory=list)

    def read(self, source: Source, chain: tuple[Path, ...]) -> None:
        self.files.append(source.name)
        chain = (*chain, Path(source.name))
        in_preamble = True
        for statement in grammar.parse(_statements(), source, _advice):
            match statement:
                case _Domain(name, members):
                    self.domains.setdefault(name, {}).update(dict.fromkeys(members))
                case _Function(signature, declared, where):
                    if self.functions.setdefault(signature, declared) != declared:
                        raise InputError(f"the function {signature} is already declared with other types", where)
                case _Include(path, where):
                    self.read(included(path, where, chain, len(self.files)), chain)
                case Sentence() if not self._declares(statement, in_preamble):
                    self.sentences.append(statement)
                    in_preamble = False

    def _declares(self, sentence: Sentence, in_preamble: bool) -> bool:
        """`Smokes(person)` declares Smokes the first time; `Smokes(x)` after that is a sentence for learning."""
        bracketed = sentence.where is not None and sentence.where.source.text[sentence.where.offset] == "("
        if bracketed or (declaration := _as_declaration(sentence)) is None:
            return False
        signature, types = declaration
        if signature in self.predicates:
            return in_preamble and bool(types) and self.predicates[signature] == types
        self.predicates[signature] = types
        return True


def included(name: str, where: Location, chain: tuple[Path, ...], count: int) -> Source:
    """The file that an #include names, given the files that lead to it and how many have been read."""
    places = [Path(name), chain[0].parent / name, chain[-1].parent / name]
    path = next((place for place in places if os.path.isfile(place)), places[-1])  # noqa: PTH113 (never raises)
    source = read_source(path, where)
    if path.resolve() in (earlier.resolve() for earlier in chain):
        raise InputError(f"{name} includes itself: {' -> '.join(map(str, (*chain, path)))}", where)
    if count > MAX_INCLUDES or len(chain) > MAX_INCLUDE_DEPTH:
        raise TooLargeError(f"the limit is {MAX_INCLUDES:,} includes, {MAX_INCLUDE_DEPTH} deep", where)
    return source


@cache
def _statements() -> pp.ParserElement:
    formula = grammar.formula()
    members = token(r"[^{}()=]*\}", "constants and a closing }")
    domain = building(pp.Regex(rf"{LOWER_NAME}\s*=\s*\{{") - building(members, _members), _domain)
    types = token(rf"(?:{LOWER_NAME}\s*(?:,\s*{LOWER_NAME}\s*)*)?\)", "type names and a closing )")
    function = building(pp.Regex(rf"{LOWER_NAME}\s+{LOWER_NAME}\s*\(") - types, _function)
    path = token(r'"[^"\n\0]+"', "a file name in double quotes")
    include = building(pp.Regex(r"#\s*include\b") - path, lambda at, t: _Include(t[1][1:-1], here(at)))

    # In `1 < x => A(x).` the number belongs to the comparison.
    weight = pp.Regex(rf"{NUMBER}(?!\w*\s*{COMPARISON}|\s*(?:[*/%]|\+\+|--|[-+]\s)|[-+]\w)")
    stop = pp.Regex(r"(?!(?<=\s)\.[0-9])\.")
    content = formula + pp.Opt(pp.Literal(":-") - formula) + pp.Opt(stop)
    sentence = building((weight - content) | content, _sentence)
    end = pp.StringEnd().set_name("a declaration, a formula or a connective")
    return pp.ZeroOrMore(domain | function | include | sentence) - end


def _advice(text: str, offset: int) -> str:
    return next((f"; {advice}" for pattern, advice in _ADVICE if re.compile(pattern).match(text, offset)), "")


def _sentence(offset: int, tokens: list[Any]) -> Sentence:
    where = here(offset)
    weight = float(tokens.pop(0)) if isinstance(tokens[0], str) else None
    hard = tokens[-1] == "."
    check_weight(weight, hard, where)
    if len(tokens) < 3:
        return Sentence(tokens[0], weight, hard, where)
    if not isinstance(tokens[0], Atom):
        raise InputError("the head of a rule, before :-, must be one atom", where)
    return Sentence(Rule(tokens[0], tokens[2]), weight, hard, where)


def check_weight(weight: float | None, hard: bool, where: Location | None) -> None:
    if weight is not None and hard:
        raise InputError("a sentence has either a weight (soft) or a final full stop (hard), not both", where)
    if weight is not None and not math.fabs(weight) <= MAX_WEIGHT:
        raise InputError(f"a weight must lie within ±{MAX_WEIGHT:g}; a final full stop makes a formula hard", where)


def _function(offset: int, tokens: list[str]) -> _Function:
    result, name, *arguments = re.findall(LOWER_NAME, "".join(tokens))
    return _Function(Signature(name, len(arguments)), FunctionType(result, tuple(arguments)), here(offset))


def _domain(offset: int, tokens: list[Any]) -> _Domain:
    return _Domain(tokens[0].partition("=")[0].strip(), tokens[1])


def _members(offset: int, tokens: list[str]) -> tuple[str | range, ...]:
    members: list[str | range] = []
    integer = r"-?[0-9]{1,18}"
    pattern = rf"({integer})\s*,?\s*(?:\.\.\.?|…)\s*,?\s*({integer})\b|[^,\s]+(?:[ \t]+[^,\s]+)*"
    for item in re.finditer(pattern, tokens[0][:-1]):
        where = here(offset + item.start())
        if item[1] is None:
            if not is_constant(item[0]):
                dots = item[0].startswith("..")
                raise InputError(
                    "a range is written {0,...,9}, with integers" if dots else constant_advice(item[0]), where
                )
            members.append(item[0])
            continue
        span = integer_range(item[1], item[2], where)
        if len(members) == 1 and re.fullmatch(integer, str(members[0])) and int(str(members[0])) + 1 != span[0]:
            raise InputError("a range counts in steps of one; for other steps, list the constants", where)
        members.append(span)
    return tuple(members)


def integer_range(first: str, last: str, where: Location) -> range:
    span = range(int(first), int(last) + 1)
    if not span:
        raise InputError(f"this range runs backwards; did you mean {{{last},...,{first}}}?", where)
    if len(span) > MAX_RANGE:
        raise TooLargeError(f"this range has {len(span):,} constants, and the limit is {MAX_RANGE:,}", where)
    return span
