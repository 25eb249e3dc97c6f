"""`pylomrf diff`: LoMRF's command that compares the clauses of theories."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from pylomrf.cli import console, flags
from pylomrf.cli.parser import Parser, paths
from pylomrf.compiling import diff
from pylomrf.errors import plural
from pylomrf.files import check_output
from pylomrf.formats.plugins import read_builtins
from pylomrf.model import Model


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "diff",
        "For each pair of theories A and B, write the clauses that only one has to the file [PREFIX-]A-B.",
        "pylomrf diff -i old.mln,new.mln -e facts.db,facts.db",
    )
    add = parser.add_argument
    add("-i", "--input", type=paths, required=True, metavar="FILES", help="two or more theories, separated by commas")
    add("-e", "--evidence", type=paths, default=[], metavar="FILES", help="one for all, or one each; adds constants")
    add("-p", "--prefix", metavar="TEXT", help="starts the name of each output")
    flags.add_dynamic_flag(add)
    options = parser.parse(arguments)
    theories: list[str] = options.input
    if len(theories) < 2:
        parser.error("-i needs two or more theories, separated by commas")
    if len(options.evidence) not in (0, 1, len(theories)):
        parser.error(f"-e needs one file, or one for each of the {len(theories)} theories")

    builtins = read_builtins(options.dynamic)
    models = [Model.load(path, builtins) for path in theories]
    files = options.evidence * len(models) if len(options.evidence) == 1 else options.evidence
    evidence = [model.read_evidence(*files[number : number + 1]) for number, model in enumerate(models)]
    stems = [Path(path).stem for path in theories]
    if len(stems) > 2:  # theories of one name in several folders must not share an output
        stems = [f"{stem}.{number + 1}" if stems.count(stem) > 1 else stem for number, stem in enumerate(stems)]
    outputs = {}
    for a, b in combinations(range(len(models)), 2):
        name = f"{stems[a]}-{stems[b]}"
        outputs[a, b] = f"{options.prefix}-{name}" if options.prefix else str(Path(theories[a]).with_name(name))
        check_output(outputs[a, b], [*(file for model in models for file in model.theory.files), *files])
    differences = {(a, b): diff(models[a], models[b], evidence[a], evidence[b]) for a, b in outputs}
    for (a, b), difference in differences.items():
        console.emit(difference.text(theories[a], theories[b]), outputs[a, b])
        count = plural(len(difference.only_first) + len(difference.only_second), "clause")
        verdict = f"they differ in {count}; see {outputs[a, b]}" if difference else "KBs are identical!"
        console.say(f"{theories[a]} and {theories[b]}: {verdict}")
