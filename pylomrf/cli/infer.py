"""`pylomrf infer`: LoMRF's inference command."""

from argparse import Namespace
from collections.abc import Sequence

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser
from pylomrf.files import check_output
from pylomrf.network.core import Network


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "infer",
        "Compute the probability of each query atom, or the most probable world.",
        "pylomrf infer -i kb/smokers.mln -e evidence/smokers.db -q Smokes/1,Cancer/1 -r smokers.result",
    )
    flags.add_model_flags(parser, required=False)
    add = parser.add_argument_group("other inputs").add_argument
    flags.add_dialect_flag(add)
    add("--network", metavar="FILE", help="solve a GROUND_CNF, WCNF or UAI file; only -q goes with it")
    flags.add_result_flags(parser)
    flags.add_engine_flags(parser)
    options = parser.parse(arguments)

    network = _read_network(parser, options) if options.network else _ground(parser, options)
    result = flags.solve(network, options)
    console.emit(result.text(options.format, options.map_output_type == "positive"), options.result)
    console.say(result.summary())


def _ground(parser: Parser, options: Namespace) -> Network:
    from pylomrf.checking.slips import ground_with_warnings

    if missing := [flag for flag, given in (("-i/--input", options.input), ("-q/--query", options.query)) if not given]:
        parser.error(f"the following arguments are required: {', '.join(missing)}")
    if options.dialect not in (None, "lomrf"):
        problem = flags.load_problem(options, options.dialect)
        if options.result:
            check_output(options.result, problem.files)
        return problem.ground(flags.grounding_options(options)["rewrites"])
    model = flags.load_model(options)
    if options.result:
        check_output(options.result, flags.input_files(model, options))
    return ground_with_warnings(model, model.read_evidence(*options.evidence), **flags.grounding_options(options))


def _read_network(parser: Parser, options: Namespace) -> Network:
    from pylomrf.formats.networks import companions, read_network

    grounding = options.input, options.evidence, options.cwa, options.owa, options.dynamic, options.dialect
    if any(grounding) or options.eliminate_negative_weights or options.eliminate_negated_unit:
        parser.error("--network is ground already; of the model's flags, only -q goes with it")
    if options.result:
        check_output(options.result, [options.network, *companions(options.network)])
    return read_network(options.network, options.query)
