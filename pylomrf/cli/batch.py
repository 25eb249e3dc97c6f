"""`pylomrf batch`: one theory over many evidence files."""

from collections.abc import Sequence
from pathlib import Path

from pylomrf.batching.run import batch
from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, paths, positive_integer


def run(arguments: Sequence[str]) -> int:
    parser = Parser(
        "batch",
        "Run infer on each evidence file, and write one result for each. A rerun skips what is up to date.",
        "pylomrf batch days/*.db -i kb/greenhouse.mln -q HoldsAt/2 -r results",
    )
    parser.usage = "%(prog)s FILE... [flags]"
    parser.conflict_handler = "resolve"  # -e and -r are defined again below
    parser.add_argument("files", nargs="*", metavar="FILE", help="an evidence file, or a folder with .db files in it")
    add = parser.add_argument_group("the batch").add_argument
    flags.add_model_flags(parser)
    flags.add_result_flags(parser)
    flags.add_engine_flags(parser)
    add("-r", "--result", required=True, metavar="FOLDER", help="NAME.db gives FOLDER/NAME.result")
    add("-e", "--evidence", type=paths, default=[], metavar="FILES", help="background evidence, added to every file")
    add("-j", "--jobs", type=positive_integer, metavar="N", help="files at once; default: one for each core")
    add("--scheduler", metavar="ADDRESS", help="use this Dask cluster, such as tcp://127.0.0.1:8786")
    add("--force", action="store_true", help="solve every file, and replace whatever has its result's name")
    options = parser.parse(arguments)
    if not options.files:
        parser.error("name the evidence files or their folder, with no flag; -e is for evidence that they all share")
    _refuse_pattern_as_background(parser, arguments, options.files)

    report = batch(
        options.input,
        options.files,
        options.result,
        background=options.evidence,
        dynamic=options.dynamic,
        task=flags.task(options),
        format=options.format,
        true_only=options.map_output_type == "positive",
        jobs=options.jobs,
        scheduler=options.scheduler,
        force=options.force,
        **flags.grounding_options(options),
        **flags.engine_options(options),
    )
    for message in report.errors():
        console.error(message)
    console.say(str(report))
    return int(bool(report.failed))


def _refuse_pattern_as_background(parser: Parser, arguments: Sequence[str], files: list[str]) -> None:
    """The shell turns `-e days/*.db` into one background file and a batch of the rest, all with wrong answers."""
    for flag, value, following in zip(arguments, arguments[1:], arguments[2:], strict=False):
        if (
            flag in ("-e", "--evidence")
            and following == files[0]
            and Path(following).suffix == Path(value).suffix != ""
        ):
            parser.error(
                f"-e would add {value} to every file. To solve each file by itself, leave out -e; "
                f"if {value} is background evidence, name the other files first"
            )
