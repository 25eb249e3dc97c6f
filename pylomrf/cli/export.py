"""`pylomrf export`: LoMRF's command that writes the ground network."""

from collections.abc import Sequence
from dataclasses import replace

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword
from pylomrf.errors import TooLargeError, listing, plural
from pylomrf.files import check_output
from pylomrf.formats.networks import FORMATS, LOMRF_FORMATS, companions, export
from pylomrf.formats.networks.common import live_clauses


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "export",
        "Ground a theory as infer does, and write the network for another solver.",
        "pylomrf export -i kb/smokers.mln -e evidence/smokers.db -q Smokes/1,Cancer/1 -f UAI -o smokers.uai",
    )
    flags.add_model_flags(parser)
    add = parser.add_argument_group("the output").add_argument
    add("-o", "--output", required=True, metavar="FILE")
    add("-f", "--format", type=keyword(*FORMATS), default="DIMACS", metavar="|".join(FORMATS), help="default: DIMACS")
    options = parser.parse(arguments)

    model = flags.load_model(options)
    names, _ = companions(options.output)
    for output in [options.output, names] if options.format in ("UAI", "FACTOR_GRAPH") else [options.output]:
        check_output(output, flags.input_files(model, options))
    facts, how = model.read_evidence(*options.evidence), flags.grounding_options(options)
    rewrites = how.pop("rewrites")
    try:
        network = model.ground(facts, **how, rewrites=replace(rewrites, plain_clauses=options.format in LOMRF_FORMATS))
    except TooLargeError:
        if options.format not in LOMRF_FORMATS:
            raise
        network = model.ground(facts, **how, rewrites=rewrites)
        console.say("The full clausal form is too large, so auxiliary atoms (Aux#) stand for parts of hard formulas.")
    written = export(network, options.output, options.format)
    size = f"{plural(len(network.atoms), 'atom')} and {plural(len(live_clauses(network)), 'clause')}"
    console.say(f"Wrote {size} to {listing(written)}")
