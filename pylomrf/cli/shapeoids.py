"""`pylomrf shapeoids`: sensor readings as evidence."""

from collections.abc import Sequence

from pylomrf.cli import console, sensing_flags
from pylomrf.cli.parser import Parser, paths
from pylomrf.figures import save_figure
from pylomrf.model import Model
from pylomrf.sensing.events import extract
from pylomrf.sensing.needs import check_sensors


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "shapeoids",
        "Find angles, horns, hops and flats in sensor readings, and write them as Happens facts.",
        "pylomrf shapeoids evidence/opening.csv --kb kb/scenario2.mln -o opening.db",
    )
    parser.usage = "%(prog)s SERIES.csv [flags]"
    add = parser.add_argument
    add("series", metavar="SERIES.csv", help="the readings; - for standard input")
    add("-o", "--output", metavar="FILE", help="the evidence; default: standard output")
    add("--kb", metavar="FILE", help="write the mappings for this theory's event and fluent functions")
    add("-e", "--evidence", type=paths, default=[], metavar="FILES", help="with --kb, further evidence to include")
    add("--fluent", action="append", default=[], metavar="FUNCTION", help="without --kb, map this at each location")
    add("--onsets", action="store_true", help="keep only the start of each change, and the flat before it")
    add("--times", metavar="FILE", help="write each time point's time stamp, as CSV")
    add("--plot", metavar="FILE", help="draw the readings and their shapes (.png, .pdf or .svg)")
    sensing_flags.add_table_flags(parser)
    sensing_flags.add_shape_flags(parser)
    sensing_flags.add_calibration_flags(parser)
    options = parser.parse(arguments)
    if options.fluent if options.kb else options.evidence:
        parser.error("-e goes with --kb, and --fluent without it")

    model = Model.load(options.kb) if options.kb else None
    saved = sensing_flags.saved_calibration(options, model)
    inputs = [options.series, options.calibration, *options.evidence, *(model.theory.files if model else ())]
    sensing_flags.check_outputs([options.output, options.times, options.save_calibration], options.plot, inputs)
    series = sensing_flags.load_series(options.series, options, saved)
    events = extract(series, saved or sensing_flags.calibration(series, options, model=model))
    if model:
        check_sensors(model, events)
    if options.onsets:
        events = events.onsets()
    background = model.read_evidence(*options.evidence) if model else None
    console.emit(events.text(model, background, options.fluent), options.output)
    if options.times:
        rows = (f"{point},{stamp}\n" for point, stamp in enumerate(series.stamps(events.stamps)))
        console.emit("point,time\n" + "".join(rows), options.times)
    if options.save_calibration:
        console.emit(events.calibration.text(), options.save_calibration)
    if options.plot:
        from pylomrf.sensing import plots

        save_figure(plots.plot_shapeoids(events), options.plot)
    console.say(events.summary())
    if not (model or options.fluent):
        console.say("For infer, add --kb THEORY.mln: the mappings then match that theory's events and fluents")
