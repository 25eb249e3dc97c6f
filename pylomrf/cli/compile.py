"""`pylomrf compile`: LoMRF's command that completes rules and writes clauses."""

from collections.abc import Sequence
from typing import get_args

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword
from pylomrf.compiling import Weights, compile_theory
from pylomrf.files import check_output
from pylomrf.logic.modes import Mode


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "compile",
        "Turn a theory's rules into formulas, or the whole theory into clauses. No evidence is read.",
        "pylomrf compile -i kb/greenhouse.mln -o greenhouse-cnf.mln -cnf -pcm decomposed -includeDomainDef",
    )
    add = parser.add_argument
    add("-i", "--input", required=True, metavar="FILE", help="the theory (.mln)")
    add("-o", "--output", metavar="FILE", help="default: standard output")
    add("-cnf", "--clausal-form", action="store_true", help="write clauses")
    for names, choices, text in (
        (("-w", "--weights"), get_args(Weights), "remove_all drops the full stops of hard formulas too"),
        (("-pcm", "--predicateCompletionMode"), get_args(Mode), "only decomposed keeps the weights of rules"),
    ):
        meaning = f"{text}; default: {choices[0]}"
        add(*names, type=keyword(*choices), default=choices[0], metavar="|".join(choices), help=meaning)
    add("-includeDomainDef", "--domain-definitions", action="store_true", help="write the domains")
    add("-removePredicateDef", "--remove-predicate-definitions", action="store_true", help="declare no predicates")
    add("-removeFunctionsDef", "--remove-function-definitions", action="store_true", help="declare no functions")
    either = parser.add_mutually_exclusive_group().add_argument
    for name, text in ("eliminate", "functions become predicates"), ("introduce", "such predicates become functions"):
        names = f"-{name}Functions", f"--{name}-functions"
        either(*names, dest="functions", action="store_const", const=name, help=f"{text}; implies -cnf")
    add(
        "-functionsPrefix",
        "--functions-prefix",
        default="AUX",
        metavar="NAME",
        help="of those predicates; default: AUX",
    )
    flags.add_dynamic_flag(add)
    options = parser.parse(arguments)

    model = flags.load_model(options)
    if options.output:
        check_output(options.output, [*model.theory.files, *options.dynamic])
    text = compile_theory(
        model,
        completion=options.predicateCompletionMode,
        cnf=options.clausal_form,
        weights=options.weights,
        functions=options.functions or "keep",
        prefix=options.functions_prefix,
        declare_domains=options.domain_definitions,
        declare_predicates=not options.remove_predicate_definitions,
        declare_functions=not options.remove_function_definitions,
    )
    console.emit(text, options.output)
