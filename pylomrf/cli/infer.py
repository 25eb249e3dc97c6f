"""`pylomrf infer`: LoMRF's inference command."""

from collections.abc import Sequence

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword
from pylomrf.files import check_output
from pylomrf.formats.results import Answers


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
        "--format",
        type=keyword("lomrf", "csv", "json"),
        default="lomrf",
        metavar="lomrf|csv|json",
        help="csv and json have a column for each argument, the value and the standard error",
    )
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
    console.emit(Answers.of(result).text(options.format, options.map_output_type == "positive"), options.result)
    console.say(result.summary())
