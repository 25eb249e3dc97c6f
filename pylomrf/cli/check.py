"""`pylomrf check`: a report on a model, and its slips."""

import json
from collections.abc import Sequence
from typing import Any

from pylomrf.checking.report import check
from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser


def run(arguments: Sequence[str]) -> int:
    parser = Parser(
        "check",
        "Report on a model without solving it, and find the slips that silently change answers.\n"
        "It takes the flags of infer. The exit status is 1 if infer would stop with an error.",
        "pylomrf check -i kb/greenhouse.mln -e evidence/greenhouse.db -q HoldsAt/2",
    )
    add = parser.add_argument_group("the report").add_argument
    add("--json", action="store_true", help="give the report as JSON")
    add("--strict", action="store_true", help="exit with 1 if there is a likely slip")
    flags.add_model_flags(parser)
    flags.add_dialect_flag(parser.add_argument_group("other inputs").add_argument)
    add = parser.add_argument_group("accepted so that a command line of infer serves; nothing is written").add_argument
    add("-r", "--result", metavar="FILE")
    add("--format", metavar="FORMAT")
    add("-mapOutput", "--map-output-type", metavar="TYPE")
    flags.add_engine_flags(parser)
    options = parser.parse(arguments)

    if options.dialect in (None, "lomrf"):
        model = flags.load_model(options)
        inputs: dict[str, Any] = {"evidence": model.read_evidence(*options.evidence)}
    else:
        problem = flags.load_problem(options, options.dialect)
        model, inputs = problem.model, problem.inputs()
    report = check(
        model,
        **flags.grounding_options(options) | inputs,
        task=flags.task(options),
        engine=flags.engine_options(options).get("engine", "auto"),
    )
    console.emit(json.dumps(report.as_dict()) + "\n" if options.json else report.text())
    if report.error:
        raise report.error
    return int(options.strict and any(slip.likely for slip in report.slips))
