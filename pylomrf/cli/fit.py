"""`pylomrf fit`: from a labelled series to readable rules with learned weights."""

from collections.abc import Sequence
from pathlib import Path

from pylomrf.cli import console, sensing_flags
from pylomrf.cli.parser import Parser, positive_integer, positive_number
from pylomrf.errors import listing
from pylomrf.sensing.calibration import calibration_path
from pylomrf.sensing.fitting import fit, label_column


def run(arguments: Sequence[str]) -> None:
    parser = _parser()
    options = parser.parse(arguments)
    output = "/dev/stdout" if options.output == "-" else options.output
    sensing_flags.check_outputs([output], None, [options.series])
    is_stream = Path(output).absolute().parent.as_posix() in ("/dev", "/dev/fd", "/proc/self/fd")
    places = [] if is_stream else [str(calibration_path(output))]
    if options.save_calibration and Path(options.save_calibration).resolve() not in (Path(p).resolve() for p in places):
        places.append("/dev/stdout" if options.save_calibration == "-" else options.save_calibration)
    if not places:
        parser.error(f"the calibration cannot go beside {options.output}; name a file for it with --save-calibration")
    sensing_flags.check_outputs([output, *places], None, [options.series])

    series = sensing_flags.load_series(options.series, options)
    label = label_column(series, options.label)
    settings = {name: getattr(options, name) for name in ("fluent", "levels", "spans", "penalty")}
    fitted = fit(series, label, calibration=sensing_flags.calibration(series, options, [label]), **settings)
    fitted.save(output, places[0])
    for place in places[1:]:
        fitted.calibration.save(place)
    console.say(f"{fitted.summary()}\nwrote {listing([output, *places])}")


def spans(text: str) -> list[int]:
    return [] if text.casefold() == "none" else [positive_integer(part) for part in text.split(",")]


def _parser() -> Parser:
    parser = Parser(
        "fit",
        "Propose Event Calculus rules for a labelled sensor series, learn their weights and keep the useful ones.",
        "pylomrf fit train.csv --label Occupancy --ignore Light -o model.mln",
    )
    parser.usage = "%(prog)s SERIES.csv --label COLUMN -o MODEL.mln [flags]"
    add = parser.add_argument
    add("series", metavar="SERIES.csv", help="the readings and the labels; - for standard input")
    add("--label", required=True, metavar="COLUMN", help="0.5 or more where the fluent holds; empty where unknown")
    add("-o", "--output", required=True, metavar="FILE", help="the theory, for detect")
    add("--save-calibration", metavar="FILE", help="a copy of MODEL.mln.calibration.json; needed with -o -")
    add = parser.add_argument_group("the rules").add_argument
    add("--fluent", metavar="NAME", help="default: from the label's name")
    add("--penalty", type=positive_number, metavar="X", help="a higher one keeps fewer rules; default: cross-validated")
    add("--spans", type=spans, metavar="N,N|none", help="time points over which trends are taken; default: 1,4,16,64")
    sensing_flags.add_table_flags(parser)
    sensing_flags.add_shape_flags(parser)
    return parser
