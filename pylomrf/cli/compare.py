"""`pylomrf compare`: two results, or one result and its model."""

import json
from collections.abc import Sequence

from pylomrf.checking.comparison import DEFAULT_SHOWN, DEFAULT_THRESHOLD, DEFAULT_TOLERANCE, compare
from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword, non_negative_number, probability, whole_number
from pylomrf.figures import picture_format, save_figure
from pylomrf.files import check_output
from pylomrf.formats.results import read_result


def run(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse(arguments)
    files = [path for path in (*options.files, options.result) if path]
    if len(files) != (1 if options.input else 2):
        parser.error("give two result files, or one together with the model's flags (-i, -e, -q)")
    if not options.input and (options.evidence or options.query or options.cwa or options.owa):
        parser.error("-e, -q, -cwa and -owa describe a model, which needs -i and just one result file")
    model = flags.load_model(options) if options.input else None
    if options.plot:
        picture_format(options.plot)
        check_output(options.plot, [*files, *(flags.input_files(model, options) if model else ())])

    first = read_result(files[0])
    limits = {name: getattr(options, name) for name in ("tolerance", "threshold", "missing")}
    if model:
        from pylomrf.checking.crosscheck import Task, cross_check

        task: Task | None = "map" if flags.wants_map(options) else options.inference_type
        comparison = cross_check(first, flags.ground(model, options), task, **limits, **flags.engine_options(options))
    else:
        comparison = compare(first, files[1], **limits)
    if options.plot:
        from pylomrf.checking.plots import plot_comparison

        save_figure(plot_comparison(comparison), options.plot)
    console.emit(json.dumps(comparison.as_dict(options.top)) + "\n" if options.json else comparison.text(options.top))
    return 0 if comparison.agree else 1


def _parser() -> Parser:
    parser = Parser(
        "compare",
        "Report how far two results are apart. They may come from LoMRF, Alchemy, Tuffy or pylomrf.\n"
        "Given the flags of infer and one result, compare it with pylomrf's own answer: for MAP, by cost.\n"
        "The exit status is 0 if they agree, 1 if they differ, and 2 on an error.",
        "pylomrf compare old.result new.result --plot differences.png\n"
        "  pylomrf compare old.result -i kb/smokers.mln -e evidence/smokers.db -q Smokes/1,Cancer/1",
    )
    parser.usage = "%(prog)s A B [flags]\n       %(prog)s A -i THEORY -q PREDICATES [flags]"
    add = parser.add_argument_group("the comparison").add_argument
    add("files", nargs="*", metavar="A B", help="two result files, or one if a model is given")
    add("-r", "--result", metavar="FILE", help="the same as A, so that a command line of infer serves; it is only read")
    add(
        "--tolerance",
        type=non_negative_number,
        default=DEFAULT_TOLERANCE,
        metavar="X",
        help=f"the largest difference in probability, or in cost, that agrees; default: {DEFAULT_TOLERANCE}",
    )
    add(
        "--threshold",
        type=probability,
        default=DEFAULT_THRESHOLD,
        metavar="P",
        help=f"a decision is positive above it; default: {DEFAULT_THRESHOLD}",
    )
    add(
        "--missing",
        type=keyword("fail", "zero", "ignore"),
        default="fail",
        metavar="fail|zero|ignore",
        help="an atom that one side lacks is a disagreement (the default), has the value 0, or is left out",
    )
    add("--top", type=whole_number, default=DEFAULT_SHOWN, metavar="N", help=f"rows to list; default: {DEFAULT_SHOWN}")
    add("--json", action="store_true", help="give the report as JSON")
    add("--plot", metavar="FILE", help="draw both results and their difference (.png, .pdf or .svg)")
    add("--format", metavar="FORMAT", help="no effect")
    add("-mapOutput", "--map-output-type", type=keyword("all", "positive"), metavar="all|positive", help="no effect")
    flags.add_model_flags(parser, required=False)
    flags.add_engine_flags(parser)
    return parser
