"""`pylomrf infer`: LoMRF's inference command."""

from collections.abc import Sequence

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword
from pylomrf.files import check_output


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "infer",
        "Compute the probability of each query atom, or the most probable world.",
        "pylomrf infer -i kb/smokers.mln -e evidence/smokers.db -q Smokes/1,Cancer/1 -r smokers.result",
    )
    flags.add_model_flags(parser)
    add = parser.add_argument_group("the result").add_argument
    add("-r", "--result", metavar="FILE", help="default: standard output")
    add(
        "-mapOutput",
        "--map-output-type",
        type=keyword("all", "positive"),
        metavar="all|positive",
        help="for MAP, list every query atom (the default) or the true ones",
    )
    flags.add_engine_flags(parser)
    options = parser.parse(arguments)

    model = flags.load_model(options)
    if options.result:
        check_output(options.result, flags.input_files(model, options))
    result = flags.solve(flags.ground(model, options), options)
    console.emit(result.text(true_only=options.map_output_type == "positive"), options.result)
    console.say(result.summary())
