"""The pyparsing grammar of terms and formulas.

Operands and operators are read as a flat sequence and grouped afterwards. That keeps the parser's
recursion to one level per bracket, and makes precedence a table.
"""

import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import pyparsing as pp

from pylomrf.errors import InputError, Location, Source
from pylomrf.formats.lexical import CONSTANT, LOWER_NAME, PREDICATE, QUOTED, without_comments
from pylomrf.logic.syntax import (
    POSTFIX,
    And,
    Atom,
    Constant,
    Exist,
    Forall,
    Formula,
    Function,
    Iff,
    Implies,
    Not,
    Or,
    Quantified,
    Term,
    Variable,
    children,
)

MAX_BRACKETS = 50
MAX_DEPTH = 120  # of operators within operators
COMPARISON = r"(?:=<|<=(?!>)|>=|!=|<(?!=>)|>|=(?!>))"

Levels = tuple[tuple[str, ...], ...]

_start: ContextVar[Location] = ContextVar("start")


class Notation(NamedTuple):
    """Where the dialects' formulas differ. The strings are regular expressions."""

    predicate: str = PREDICATE
    function: str = LOWER_NAME
    variable: str = LOWER_NAME
    constant: str = CONSTANT
    quantifier: str = "Exist|EXIST|Forall|FORALL"
    connectives: Levels = (("=>", "<=>"), ("v",), ("^",))  # loosest first
    bracketed_scope: bool = False  # a quantifier covers the bracket after it, not all that follows


LOMRF = Notation()


class _Quantifier(NamedTuple):
    kind: type[Quantified]
    variables: tuple[Variable, ...]


def here(offset: int) -> Location:
    """A place in the text that is being parsed."""
    start = _start.get()
    return Location(start.source, start.offset + offset)


def parse(element: pp.ParserElement, source: Source, advise: Callable[[str, int], str]) -> list[Any]:
    """Parse a whole source. `advise` may add to the message of a syntax error, given the text and the offset."""
    return parse_piece(element, without_comments(source), Location(source, 0), advise)


def parse_piece(element: pp.ParserElement, text: str, start: Location, advise: Callable[[str, int], str]) -> list[Any]:
    """Parse a text without comments that stands at `start`."""
    token = _start.set(start)
    try:
        _check_brackets(text)
        return element.parse_with_tabs().parse_string(text).as_list()
    except pp.ParseBaseException as error:
        raise _syntax_error(error, text, advise) from None
    finally:
        _start.reset(token)


def token(pattern: str, name: str) -> pp.ParserElement:
    return pp.Regex(pattern).set_name(name)


def mark(text: str, name: str = "") -> pp.ParserElement:
    return pp.Suppress(text).set_name(name or repr(text))


def building(element: pp.ParserElement, build: Callable[[int, list[Any]], object]) -> pp.ParserElement:
    """Make an element yield one value, built from its offset and its tokens."""

    def action(text: str, offset: int, tokens: pp.ParseResults) -> list[object]:
        while text[offset].isspace():  # a choice of elements reports the offset before any white space
            offset += 1
        return [build(offset, list(tokens))]

    return element.set_parse_action(action)


@cache
def formula(notation: Notation = LOMRF) -> pp.ParserElement:
    term, result = pp.Forward(), pp.Forward()
    term.set_name("a variable, a constant or a function")
    result.set_name("a formula")
    close = mark(")", "',' or ')'")
    simple = rf"(?:\+?{notation.variable}|{notation.constant})"
    leaves, leaf = re.compile(simple).findall, partial(_simple, re.compile(notation.variable))
    # One regular expression for the commonest arguments is several times faster than an element for each.
    plain = token(rf"(?:{simple}\s*(?:,\s*{simple}\s*)*)?\)", "a variable, a constant or a function")
    plain.set_parse_action(lambda text, offset, tokens: list(map(leaf, leaves(tokens[0]))))
    arguments = plain | (term - pp.ZeroOrMore(mark(",") - term) - close)
    arguments.set_name("a variable, a constant or a function")

    def call(name: str, kind: type[Atom] | type[Function]) -> pp.ParserElement:
        opening = token(rf"{name}\(", "a name")
        return building(opening - arguments, lambda at, t: kind(t[0][:-1].rstrip(), tuple(t[1:]), here(at)))

    # A variable that ends a sentence is no function, though the next line starts with a bracket.
    operand = call(notation.function + r"[ \t]*", Function) | building(pp.Regex(simple), lambda at, t: leaf(t[0]))
    operand.set_name("a variable, a constant or a function")
    postfix = pp.Regex(r"(?:\+\+|--)(?!\w)")
    # After `x < y`, the `-1` of `-1 Foo(x)` is the next sentence's weight.
    infix = pp.Regex(r"(?!(?<=\s)[-+](?:\.[0-9]|[0-9]+(?:\.[0-9]|\.?\s+(?!!=)[A-Z!(])))[-+*/%]")
    term <<= building(operand + pp.ZeroOrMore(postfix | (infix - operand)), _arithmetic)

    # A term that stands where an atom could is a misspelt atom, so the error belongs at its start.
    alone = pp.Regex(r"(?=[\w^.()]|!(?!=)|<?=>|:-|=\s*\{|$)").suppress()
    compared = (alone | token(COMPARISON, "a comparison") - term).set_name("a comparison")
    comparison = building(term + compared, _comparison)
    substr = building(pp.Regex(r"substr\s*\(") - arguments, lambda at, t: Atom("Substr", tuple(t[1:]), here(at)))
    bracketed = mark("(") - result - mark(")", "a connective or ')'")
    quantifier = pp.Regex(
        rf"(?P<kind>{notation.quantifier})\s+(?P<names>{notation.variable}(?:\s*,\s*{notation.variable})*)"
    )
    quantifier.set_parse_action(_quantifier)
    atom = call(notation.predicate + r"\s*", Atom)
    if notation is not LOMRF:  # only what follows tells a predicate from a function
        atom += ~pp.Regex(rf"{COMPARISON}|[-+*/%]")
    unit, prefix = atom | bracketed | substr + ~pp.Regex(COMPARISON) | comparison, pp.Regex("!(?!=)")
    if notation.bracketed_scope:
        unit = building(quantifier - bracketed, lambda at, t: t[0].kind(t[0].variables, t[1])) | unit
    unit.set_name("a formula")
    prefixes = pp.OneOrMore(prefix if notation.bracketed_scope else prefix | quantifier)
    prefixed = ((prefixes - unit) | unit).set_name("a formula")
    sequence = prefixed + pp.ZeroOrMore(pp.Regex(r"\^|v\b|=>|<=>") - prefixed)
    result <<= building(sequence, partial(_formula, notation.connectives))
    return result


def _simple(variable: re.Pattern[str], text: str) -> Term:
    if text[0] == "+":
        return Variable(text[1:], per_constant=True)
    return Variable(text) if variable.match(text) else Constant(text)


def _quantifier(text: str, offset: int, tokens: pp.ParseResults) -> list[_Quantifier]:
    variables = tuple(Variable(name.strip()) for name in tokens["names"].split(","))
    return [_Quantifier(Exist if tokens["kind"][0] in "Ee" else Forall, variables)]


def _comparison(offset: int, tokens: list[Any]) -> Atom:
    if len(tokens) == 1:
        raise pp.ParseException(_start.get().source.text, offset, "Expected a formula")
    left, operator, right = tokens
    return Atom("=<" if operator == "<=" else operator, (left, right), here(offset))


def _arithmetic(offset: int, tokens: list[Any]) -> Term:
    if len(tokens) == 1:
        return tokens[0]
    _check_depth(len(tokens) // 2, offset)
    for operators in (tuple(POSTFIX), ("*", "/", "%"), ("+", "-")):
        items, tokens = iter(tokens), []
        for item in items:
            if isinstance(item, str) and item in operators:
                operands = (tokens.pop(),) if item in POSTFIX else (tokens.pop(), next(items))
                item = Function(item, operands, here(offset))
            tokens.append(item)
    return tokens[0]


def _formula(levels: Levels, offset: int, tokens: list[Any]) -> Formula:
    if len(tokens) == 1:
        return tokens[0]
    # A quantifier reaches to the end, so the last one is resolved first.
    for position in reversed(range(len(tokens))):
        if isinstance(quantifier := tokens[position], _Quantifier):
            tokens[position:] = [quantifier.kind(quantifier.variables, _grouped(tokens[position + 1 :], levels))]
    result = _grouped(tokens, levels)
    depth, level = 0, [result]
    while level := [child for node in level for child in children(node)]:
        depth += 1
    _check_depth(depth, offset)
    return result


def _grouped(tokens: list[Any], levels: Levels) -> Formula:
    if len(tokens) == 1 or not levels:
        return reduce(lambda part, _: Not(part), tokens[:-1], tokens[-1])
    cuts = [i for i, item in enumerate(tokens) if isinstance(item, str) and item in levels[0]]
    parts = [_grouped(tokens[a + 1 : b], levels[1:]) for a, b in zip([-1, *cuts], [*cuts, len(tokens)], strict=True)]
    if not cuts:
        return parts[0]
    if tokens[cuts[0]] in ("v", "^"):
        return (Or if tokens[cuts[0]] == "v" else And)(tuple(parts))
    result = parts[0]
    for cut, part in zip(cuts, parts[1:], strict=True):
        result = (Implies if tokens[cut] == "=>" else Iff)(result, part)
    return result


def _check_depth(depth: int, offset: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"operators are nested more than {MAX_DEPTH} deep here", here(offset))


def _open_brackets(text: str) -> list[int]:
    """The offsets of the brackets that the text leaves open."""
    opened: list[int] = []
    for bracket in re.finditer(rf"[()]|{QUOTED}", text):
        if bracket[0] == "(":
            opened.append(bracket.start())
            if len(opened) > MAX_BRACKETS:
                break
        elif bracket[0] == ")" and opened:
            opened.pop()
    return opened


def _check_brackets(text: str) -> None:
    if len(opened := _open_brackets(text)) > MAX_BRACKETS:
        raise InputError(f"more than {MAX_BRACKETS} brackets are open at once from here on", here(opened[0]))


def _syntax_error(error: pp.ParseBaseException, text: str, advise: Callable[[str, int], str]) -> InputError:
    offset = len(text) - len(text[error.loc :].lstrip())
    ahead = re.compile(r"\w+|[^\w\s]{1,3}").match(text, offset)
    found = repr(ahead[0][:30]) if ahead else f"the end of the {'line' if _start.get().offset else 'file'}"
    last = len(text[:offset].rstrip())
    crossed_line = not ahead or "\n" in text[last:offset]
    if "')'" in error.msg and crossed_line and (opened := _open_brackets(text[:offset])):
        return InputError("this bracket is never closed", here(opened[-1]))
    expected = error.msg[0].lower() + error.msg[1:]
    return InputError(f"{expected}, but found {found}{advise(text, offset)}", here(offset if ahead else last))
