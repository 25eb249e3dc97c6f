"""`pylomrf reproduce`: the paper's experiment."""

from collections.abc import Sequence

from pylomrf.cli import console
from pylomrf.cli.parser import Parser, paths, positive_integer, probability, whole_number
from pylomrf.sensing.paper import OUTPUTS, RUNS, SAMPLES, TOLERANCE, prepare_folder, reproduce
from pylomrf.sensing.scores import DEFAULT_THRESHOLD


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "reproduce",
        "Run the experiment of Tsitsipas and Schubert (2021). Unless you give the authors' files,\n"
        "the rules are a reconstruction and the narrative is synthetic.",
        "pylomrf reproduce -o out",
    )
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FOLDER", help=f"for {', '.join(OUTPUTS)}")
    add("--kb", type=paths, action="extend", default=[], metavar="FILES", help="a theory for each scenario, in order")
    add("--evidence", type=paths, action="extend", default=[], metavar="FILES", help="the narrative")
    add("--truth", metavar="FILE", help="the true HoldsAt atoms, or a CSV of time points and labels")
    add("--threshold", type=probability, default=DEFAULT_THRESHOLD, metavar="P", help="for Table 4; default: 0.6")
    add(
        "--tolerance", type=whole_number, default=TOLERANCE, metavar="N", help=f"for a lenient F1; default: {TOLERANCE}"
    )
    add("--runs", type=positive_integer, default=RUNS, metavar="N", help=f"of MC-SAT; default: {RUNS}")
    add("-samples", "--num-samples", type=positive_integer, default=SAMPLES, metavar="N", help=f"default: {SAMPLES}")
    add("--seed", type=whole_number, default=0, metavar="N", help="of the first run; default: 0")
    options = parser.parse(arguments)

    prepare_folder(options.output, [*options.kb, *options.evidence, *filter(None, [options.truth])])
    settings = {name: getattr(options, name) for name in ("threshold", "tolerance", "runs", "seed")}
    reproduction = reproduce(options.kb, options.evidence, options.truth, samples=options.num_samples, **settings)
    reproduction.save(options.output)
    console.emit(reproduction.report())
    console.say(f"Wrote {', '.join(OUTPUTS)} to {options.output}")
