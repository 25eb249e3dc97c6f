"""`pylomrf detect`: from sensor readings to probabilities."""

from collections.abc import Sequence

from pylomrf.cli import console, follow, sensing_flags
from pylomrf.cli.parser import Parser, keyword, paths, positive_integer, whole_number
from pylomrf.figures import save_figure
from pylomrf.model import Model
from pylomrf.sensing.detection import detect


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "detect",
        "Compute the probability of each fluent at each time stamp of a sensor series.",
        "pylomrf detect kb/scenario2.mln evidence/opening.csv -o probabilities.csv --plot opening.png",
    )
    parser.usage = "%(prog)s KB.mln SERIES.csv [flags]"
    add = parser.add_argument
    add("kb", metavar="KB.mln", help="an Event Calculus theory over shapeoids")
    add("series", metavar="SERIES.csv", help="the readings; - for standard input")
    add("-o", "--output", metavar="FILE", help="the probabilities, as CSV; default: standard output")
    add("-e", "--evidence", type=paths, default=[], metavar="FILES", help="further evidence, such as a floor plan")
    add("--plot", metavar="FILE", help="draw the readings, shapes and probabilities (.png, .pdf or .svg)")
    sensing_flags.add_table_flags(parser)
    sensing_flags.add_shape_flags(parser)
    sensing_flags.add_calibration_flags(parser)
    add = parser.add_argument_group("the engine").add_argument
    add("--engine", type=keyword("auto", "exact", "mcsat"), default="auto", metavar="auto|exact|mcsat")
    add("--seed", type=whole_number, default=0, metavar="N", help="for MC-SAT; default: 0")
    add("-samples", "--num-samples", dest="samples", type=positive_integer, metavar="N", help="for MC-SAT")
    follow.add_flags(parser)
    options = parser.parse(arguments)
    follow.check_flags(parser, options)

    model = Model.load(options.kb)
    saved = sensing_flags.saved_calibration(options, model)
    inputs = [options.series, options.calibration, *options.evidence, *model.theory.files]
    sensing_flags.check_outputs([options.output, options.save_calibration], options.plot, inputs)
    background = model.read_evidence(*options.evidence)
    if options.follow:
        follow.run(options, model, saved, background, inputs)
        return
    series = sensing_flags.load_series(options.series, options, saved)
    calibration = saved or sensing_flags.calibration(series, options, model=model)
    engine = {name: getattr(options, name) for name in ("engine", "seed", "samples")}
    detection = detect(model, series, calibration, background, **engine)
    console.emit(detection.text(), options.output)
    if options.save_calibration:
        console.emit(calibration.text(), options.save_calibration)
    if options.plot:
        from pylomrf.sensing import plots

        save_figure(plots.plot_detection(detection), options.plot)
    console.say(f"{detection.events.summary()}\n{detection.result.summary()}")
