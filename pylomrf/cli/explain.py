"""`pylomrf explain`: the formulas and facts behind one answer."""

from collections.abc import Sequence
from pathlib import Path

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword, positive_integer
from pylomrf.errors import InputError
from pylomrf.explaining.explain import DEFAULT_TOP, explain
from pylomrf.files import check_output
from pylomrf.formats.results import read_result


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "explain",
        "Show why one atom has its answer. The flags are infer's; -q defaults to the atom's predicate.",
        'pylomrf explain "Cancer(Ada)" -i kb/smokers.mln -e evidence/smokers.db -q Smokes/1,Cancer/1',
    )
    parser.usage = "%(prog)s ATOM [flags]"
    parser.add_argument("atom", metavar="ATOM", help="a ground atom, in quotes")
    flags.add_model_flags(parser, required=False)
    add = parser.add_argument_group("the explanation").add_argument
    add("-r", "--result", metavar="FILE", help="default: standard output")
    add("--json", action="store_true", help="write JSON instead of text")
    add("--format", type=keyword("lomrf", "text", "json"), metavar="text|json", help="json is the same as --json")
    listed = f"list at most N ground rules; default: {DEFAULT_TOP}"
    add("--top", type=positive_integer, default=DEFAULT_TOP, metavar="N", help=listed)
    add("-mapOutput", "--map-output-type", type=keyword("all", "positive"), metavar="WHICH", help="has no effect here")
    flags.add_engine_flags(parser)
    options = parser.parse(arguments)
    if not options.input:
        parser.error("the following arguments are required: -i/--input")

    model = flags.load_model(options)
    if options.result:
        check_output(options.result, flags.input_files(model, options))
        if _holds_result(options.result):
            parser.error(f"{options.result} holds a result, which the explanation would replace; leave out -r")
    explanation = explain(
        model,
        model.read_evidence(*options.evidence),
        options.atom,
        task=flags.task(options),
        top=options.top,
        **flags.grounding_options(options),
        **flags.engine_options(options),
    )
    console.emit(explanation.json() if options.json or options.format == "json" else str(explanation), options.result)


def _holds_result(path: str) -> bool:
    """As it does when a command line of infer was copied with its -r."""
    try:
        return Path(path).is_file() and bool(read_result(path).atoms)
    except InputError:
        return False
