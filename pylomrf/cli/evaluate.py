"""`pylomrf evaluate`: a result scored against the truth."""

import json
from collections.abc import Sequence

from pylomrf.cli import console, sensing_flags
from pylomrf.cli.parser import Parser, probability, whole_number
from pylomrf.errors import listing
from pylomrf.figures import save_figure
from pylomrf.formats.tables import csv_text, safe_cell
from pylomrf.sensing.evaluation import evaluate
from pylomrf.sensing.scores import DEFAULT_THRESHOLD, SCORE_NAMES, Episode


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "evaluate",
        "Score probabilities against the truth: TP, TN, FP, FN, precision, recall, F1 and delay.",
        "pylomrf evaluate scenario2.result evidence/narrative-truth.db --tolerance 20",
    )
    parser.usage = "%(prog)s RESULT TRUTH [flags]"
    add = parser.add_argument
    add("result", metavar="RESULT", help="a result file of LoMRF or pylomrf, or the CSV of detect")
    add("truth", metavar="TRUTH", help="the true atoms (.db), or a CSV with times and labels")
    add("--threshold", type=probability, default=DEFAULT_THRESHOLD, metavar="P", help="positive above it; default: 0.6")
    add("--tolerance", type=whole_number, default=0, metavar="N", help="time points that an answer may lag; default: 0")
    add("--label", metavar="COLUMN", help="the truth's column of labels, where 0.5 or more is true")
    add("--fluent", metavar="NAME", help="score only this fluent")
    add("-o", "--output", metavar="FILE", help="the scores; default: standard output")
    add("--json", action="store_true", help="give the scores, the sweep and the delays as JSON")
    add("--sweep", metavar="FILE", help="write the scores at thresholds 0, 0.01, ... 1 as CSV")
    add("--delays", metavar="FILE", help="write each true episode and its delay as CSV")
    add("--plot", metavar="FILE", help="draw F1 against the threshold (.png, .pdf or .svg)")
    sensing_flags.add_table_flags(parser)
    options = parser.parse(arguments)

    outputs = [options.output, options.sweep, options.delays]
    sensing_flags.check_outputs(outputs, options.plot, [options.result, options.truth])
    choices = {name: getattr(options, name) for name in ("threshold", "tolerance", "fluent", "label", "step")}
    result, truth = map(sensing_flags.input_path, (options.result, options.truth))
    evaluation = evaluate(result, truth, layout=sensing_flags.layout(options), **choices)
    sweep = [{"threshold": threshold, **table.row()} for threshold, table in evaluation.sweep().items()]
    if options.json:
        scores = {"threshold": options.threshold, "tolerance": options.tolerance, **evaluation.confusion.row()}
        episodes = [episode._asdict() for episode in evaluation.episodes()]
        console.emit(json.dumps({**scores, "sweep": sweep, "episodes": episodes}) + "\n", options.output)
    else:
        console.emit(evaluation.summary(), options.output)
    if options.sweep:
        rows = ([round(value, 6) for value in row.values()] for row in sweep)
        console.emit(csv_text([["threshold", *SCORE_NAMES], *rows]), options.sweep)
    if options.delays:
        delays = (episode._replace(fluent=safe_cell(episode.fluent)) for episode in evaluation.episodes())
        console.emit(csv_text([Episode._fields, *delays]), options.delays)
    if options.plot:
        from pylomrf.sensing import plots

        save_figure(plots.plot_f1({listing(track.fluent for track in evaluation.tracks): evaluation}), options.plot)
