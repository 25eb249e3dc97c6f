"""Writes a theory, its evidence and its world assumptions in a dialect that can state them all."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pylomrf.errors import InputError
from pylomrf.evidence import Evidence
from pylomrf.files import check_output
from pylomrf.formats.compiled import formula_text
from pylomrf.formats.dialects import Dialect
from pylomrf.formats.dialects.facts import facts_text
from pylomrf.formats.dialects.spelling import SPELLINGS, renamed
from pylomrf.formats.outputs import write_together
from pylomrf.formats.tables import safe_cell
from pylomrf.logic.rewrite import all_variables, is_quantified, map_children, negate_literal
from pylomrf.logic.syntax import (
    Atom,
    Constant,
    Exist,
    Formula,
    Function,
    Not,
    Or,
    Quantified,
    Rule,
    Sentence,
    Signature,
    Term,
    Variable,
    atoms_in,
    number_text,
    subterms,
)
from pylomrf.logic.theory import Theory

_OPPOSITE = {"=": "!=", "<": ">=", ">": "<=", ">=": "<"}


class Statement(NamedTuple):
    """What is to be written, still with its own names. For Tuffy, every sentence is a clause."""

    dialect: Dialect
    theory: Theory
    databases: Sequence[Evidence]
    query: frozenset[Signature]
    closed: frozenset[Signature]
    notes: Mapping[Signature, str]  # what the predicates that nobody wrote stand for


def save(statement: Statement, folder: Path, inputs: Sequence[str]) -> list[Path]:
    """Write theory.mln, evidence.db (numbered, if there are several), args and, if any name changes, names.csv."""
    writer = _Writer(statement)
    texts = {"theory.mln": writer.theory_text()}
    for number, evidence in enumerate(statement.databases, start=1):
        name = "evidence.db" if len(statement.databases) == 1 else f"evidence-{number}.db"
        texts[name] = facts_text(writer.evidence(evidence), statement.dialect)
    texts["args"] = writer.arguments("evidence.db" if "evidence.db" in texts else "evidence-1.db")
    if (changes := writer.changes()) or (folder / "names.csv").exists():  # an earlier list must not outlive its theory
        csv.writer(out := io.StringIO(), lineterminator="\n").writerows([("kind", "original", "converted"), *changes])
        texts["names.csv"] = out.getvalue()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    files = {folder / name: text for name, text in texts.items()}
    for file in files:
        check_output(file, inputs)
    own = {Path(path).resolve() for path in [*map(str, files), *inputs]}
    for file in sorted(folder.glob("evidence*.db")):
        if re.fullmatch(r"evidence(?:-[0-9]+)?", file.stem) and file.resolve() not in own:
            raise InputError(f"the earlier {file} would pass for this model's; move it, or choose another folder")
    write_together(files)
    return list(files)


class _Writer:
    def __init__(self, statement: Statement):
        self.statement, self.dialect, theory = statement, statement.dialect, statement.theory
        spelling, formulas = SPELLINGS[self.dialect], [sentence.formula for sentence in theory.sentences]
        self.predicates = renamed(theory.predicates, spelling.predicate, overloading=self.dialect == "lomrf")
        used = "|".join(self.predicates.values())
        functions = spelling.function._replace(allowed=f"(?!(?:{used})$){spelling.function.allowed}")
        self.functions = renamed(theory.functions, functions, overloading=self.dialect == "lomrf")
        self.types = renamed(theory.types, spelling.type)
        self.variables = renamed((v.name for f in formulas for v in all_variables(f)), spelling.variable)
        self.constants = renamed(self._constants(formulas), spelling.constant)

    def _constants(self, formulas: list[Formula]) -> Iterator[str]:
        yield from (m for members in self.statement.theory.domains.values() for m in members if isinstance(m, str))
        terms = subterms(term for formula in formulas for atom in atoms_in(formula) for term in atom.args)
        yield from (term.name for term in terms if isinstance(term, Constant))
        yield from (name for evidence in self.statement.databases for name in evidence.constants)

    def changes(self) -> list[tuple[str, ...]]:
        rows = [("predicate", str(old), f"{new}/{old.arity}") for old, new in self.predicates.items()]
        rows += [("function", str(old), f"{new}/{old.arity}") for old, new in self.functions.items()]
        rows += [("constant", old, new) for old, new in self.constants.items()]
        return [tuple(map(safe_cell, row)) for row in rows if row[1] != row[2]]

    def evidence(self, old: Evidence) -> Evidence:
        facts = {Signature(self.predicates[s], s.arity): table for s, table in old.facts.items()}
        mappings = {Signature(self.functions[s], s.arity): table for s, table in old.mappings.items()}
        return Evidence(list(map(self.constants.__getitem__, old.constants)), facts, mappings)

    def arguments(self, evidence: str) -> str:
        """The target tool's flags. pracmln takes its settings as JSON."""
        statement, theory = self.statement, self.statement.theory
        groups = statement.query, statement.closed, theory.predicates.keys() - statement.query - statement.closed
        query, closed, opened = (
            [name + f"/{s.arity}" * (self.dialect == "lomrf") for s, name in self.predicates.items() if s in group]
            for group in groups
        )
        if self.dialect == "pracmln":
            settings = {"queries": ",".join(query), "cw": False, "cw_preds": closed}
            return json.dumps({**settings, "grammar": "PRACGrammar", "logic": "FirstOrderLogic"}) + "\n"
        flags = {
            "lomrf": {"-q": query, "-cwa": closed, "-owa": opened},
            "alchemy": {"-q": query, "-cw": closed, "-ow": opened},
            "tuffy": {"-q": query},  # the stars in the theory close the others
        }[self.dialect]
        lists = (f"{flag} {','.join(names)}" for flag, names in flags.items() if names)
        return " ".join([f"-i theory.mln -e {evidence}", *lists]) + "\n"

    def theory_text(self) -> str:
        theory, notes = self.statement.theory, self.statement.notes
        predicates = []
        for signature, types in theory.predicates.items():
            star = "*" * (self.dialect == "tuffy" and signature in self.statement.closed)
            predicates += [f"// {notes[signature]}"] if signature in notes else []
            predicates.append(f"{star}{self.predicates[signature]}({self._types(types)})")
        functions = theory.functions.items()
        sections = [
            ["// PRACGrammar"] * (self.dialect == "pracmln"),
            [
                f"{self.types[name]} = {{{self._members(members)}}}"
                for name, members in theory.domains.items()
                if members
            ],
            predicates,
            [f"{self.types[f.result]} {self.functions[s]}({self._types(f.arguments)})" for s, f in functions],
            list(map(self._sentence, theory.sentences)),
        ]
        return "\n".join("".join(f"{line}\n" for line in section) for section in sections if section)

    def _types(self, types: Iterable[str]) -> str:
        return ", ".join(map(self.types.__getitem__, types))

    def _members(self, members: Sequence[str | range]) -> str:
        if len(members) == 1 and isinstance(span := members[0], range) and span[0] >= 0 and self.dialect != "pracmln":
            return f"{span[0]},...,{span[-1]}"
        names = (n for m in members for n in ([self.constants[m]] if isinstance(m, str) else map(str, m)))
        return ", ".join(dict.fromkeys(names))

    def _sentence(self, sentence: Sentence) -> str:
        formula, weight = self._formula(sentence.formula), sentence.weight
        if isinstance(rule := sentence.content, Rule):
            text = f"{formula_text(self._formula(rule.head))} :- {formula_text(self._formula(rule.body))}"
        elif self.dialect == "tuffy":
            text = _tuffy_clause(formula)
        elif self.dialect == "pracmln" and is_quantified(formula):
            text = " v ".join(map(_pracmln_member, _members(formula)))
        else:
            text = formula_text(formula)
        if sentence.hard:
            return f"{text}."
        if weight is None and self.dialect in ("lomrf", "alchemy"):
            return f"({text})" if isinstance(sentence.content, Atom) else text  # else it looks like a declaration
        return f"{number_text(weight or 0.0)} {text}"

    def _formula(self, formula: Formula) -> Formula:
        """With the new names, and without != and =<, which not all the tools read alike."""
        if isinstance(formula, Quantified):
            variables = tuple(Variable(self.variables[variable.name]) for variable in formula.variables)
            return type(formula)(variables, self._formula(formula.body))
        if isinstance(formula, Not):
            return negate_literal(self._formula(formula.part))
        if not isinstance(formula, Atom):
            return map_children(formula, self._formula)
        arguments = tuple(map(self._term, formula.args))
        if formula.name == "!=":
            return Not(Atom("=", arguments))
        if formula.name == "=<":
            return Atom(">=", arguments[::-1])
        return Atom(self.predicates.get(formula.signature, formula.name), arguments)

    def _term(self, term: Term) -> Term:
        if isinstance(term, Function):
            return Function(self.functions.get(term.signature, term.name), tuple(map(self._term, term.args)))
        if isinstance(term, Constant):
            return Constant(self.constants[term.name])
        return term._replace(name=self.variables[term.name])


def _members(clause: Formula) -> tuple[Formula, ...]:
    return clause.parts if isinstance(clause, Or) else (clause,)


def _pracmln_member(member: Formula) -> str:
    if not isinstance(member, Exist):
        return formula_text(member)
    return f"(EXIST {', '.join(map(str, member.variables))} ({formula_text(member.body)}))"


def _tuffy_clause(clause: Formula) -> str:
    existential, texts = dict[str, None](), []
    for member in _members(clause):
        if isinstance(member, Exist):
            existential.update(dict.fromkeys(map(str, member.variables)))
            member = member.body
        atom = member.part if isinstance(member, Not) else member
        if isinstance(atom, Atom) and atom.is_comparison and atom is not member:
            texts.append(f"{atom.args[0]} {_OPPOSITE[atom.name]} {atom.args[1]}")
        else:
            texts.append(str(member))
    return f"EXIST {', '.join(existential)} " * bool(existential) + " v ".join(texts)
