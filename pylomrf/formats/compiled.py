"""Formulas and declarations as LoMRF prints them."""

from collections.abc import Iterable, Mapping

from pylomrf.logic.syntax import (
    ARITHMETIC,
    FALSE,
    IS,
    POSTFIX,
    TRUE,
    And,
    Arrow,
    Atom,
    Formula,
    Function,
    Implies,
    Junction,
    Not,
    Or,
    Quantified,
    Sentence,
    Signature,
    Term,
)


def weight_text(weight: float, decimals: int = 12) -> str:
    return f"{round(weight, decimals) + 0.0:.{decimals}f}".rstrip("0").rstrip(".")


def sentence_text(sentence: Sentence) -> str:
    text = formula_text(sentence.formula)
    if sentence.hard or sentence.weight is None:
        return text + "." * sentence.hard
    return f"{weight_text(sentence.weight)} {text}"


def formula_text(formula: Formula) -> str:
    if formula in (TRUE, FALSE):
        return "(0 = 0)" if formula == TRUE else "(0 = 1)"
    match formula:
        case Atom(name, (left, right)) if formula.is_comparison:
            return f"({term_text(left)} {'=' if name == IS else name} {term_text(right)})"
        case Atom(name, arguments):
            return f"{name}({','.join(map(term_text, arguments))})"
        case Not(part):
            return f"!{formula_text(part)}" if isinstance(part, Atom | Quantified) else f"!({formula_text(part)})"
        case Junction(parts):
            looser = (Arrow, Or) if isinstance(formula, And) else (Arrow,)
            return (" ^ " if isinstance(formula, And) else " v ").join(_operand(part, looser) for part in parts)
        case Arrow(premise, conclusion):
            arrow = "=>" if isinstance(formula, Implies) else "<=>"
            return f"{_operand(premise, (Arrow,))} {arrow} {_operand(conclusion, (Arrow,))}"
        case Quantified(variables, body):
            return f"({type(formula).__name__} {','.join(v.name for v in variables)} {formula_text(body)})"
    raise TypeError(f"cannot print {formula!r}")


def term_text(term: Term) -> str:
    if not isinstance(term, Function):
        return str(term)
    return f"{(POSTFIX | ARITHMETIC).get(term.name, term.name)}({', '.join(map(term_text, term.args))})"


def declarations(predicates: Mapping[Signature, Iterable[str]]) -> list[str]:
    return [f"{name}({','.join(types)})" for (name, _), types in predicates.items()]


def _operand(formula: Formula, looser: tuple[type, ...]) -> str:
    return f"({formula_text(formula)})" if isinstance(formula, looser) else formula_text(formula)
