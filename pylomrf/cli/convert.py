"""`pylomrf convert`: a model between dialects, or evidence and results to and from tables."""

from argparse import Namespace
from collections.abc import Sequence

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, keyword, paths
from pylomrf.errors import listing
from pylomrf.files import check_output, read_source

TABLES = ("csv", "json")


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "convert",
        "Move a theory and its evidence to another tool's dialect, with the same distribution.\n"
        "With csv or json on either side, convert evidence (-e) or a result (-r) alone.",
        "pylomrf convert --from lomrf --to tuffy -i kb/smokers.mln -e evidence/smokers.db -q Smokes,Cancer -o tuffy\n"
        "  pylomrf convert --from lomrf --to csv -e evidence/smokers.db -o smokers.csv",
    )
    add = parser.add_argument_group("the formats").add_argument
    kinds = (*flags.DIALECTS, *TABLES)
    add("--from", dest="source", required=True, type=keyword(*kinds), metavar="FORMAT", help=", ".join(kinds))
    add("--to", dest="target", required=True, type=keyword(*kinds), metavar="FORMAT", help="the same choices")
    add("-o", "--output", metavar="PATH", help="a folder for a model; a file for a table (default: standard output)")
    add = parser.add_argument_group("the input").add_argument
    add("-i", "--input", metavar="FILE", help="the theory; with a table, evidence or a result, told by its content")
    add("-e", "--evidence", type=paths, default=[], metavar="FILES", help="evidence, separated by commas")
    add("-r", "--result", metavar="FILE", help="a result, to or from a table")
    flags.add_world_flags(add, required=False)
    flags.add_dynamic_flag(add)
    options = parser.parse(arguments)
    (_convert_table if options.source in TABLES or options.target in TABLES else _convert_model)(parser, options)


def _convert_model(parser: Parser, options: Namespace) -> None:
    from pylomrf.converting.conversion import convert

    if options.result:
        parser.error("a result (-r) converts to and from csv and json only")
    if not (options.input and options.output):
        parser.error("a model needs its theory (-i) and a folder to write to (-o)")
    written = convert(flags.load_problem(options, options.source), options.target, options.output)
    console.say(f"Wrote {listing((file.name for file in written), 5)} to {options.output}")
    if not options.query:
        console.say("With no -q, args names no query, and may close a predicate that you mean to query.")


def _convert_table(parser: Parser, options: Namespace) -> None:
    from pylomrf.converting.listings import converted_evidence, converted_result, is_result

    given = [files for files in ([options.input], options.evidence, [options.result]) if any(files)]
    if len(given) != 1 or options.query or options.cwa or options.owa or options.dynamic:
        parser.error("a table holds evidence (-e) or a result (-r); give one of them, and no theory or predicates")
    if options.output:
        check_output(options.output, given[0])
    sources = [read_source(path) for path in given[0]]
    if options.result or (options.input and is_result(sources[0], options.source)):
        text = converted_result(sources[0], options.source, options.target)
    else:
        text = converted_evidence(sources, options.source, options.target)
    console.emit(text, options.output)
