"""The groups of flags that verbs share, and what they ask for."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pylomrf.cli.parser import (
    Parser,
    boolean,
    fraction,
    keyword,
    non_negative_number,
    paths,
    positive_integer,
    positive_number,
    whole_number,
)
from pylomrf.errors import InputError
from pylomrf.formats.plugins import read_builtins
from pylomrf.grounding.grounder import Rewrites
from pylomrf.inference.results import Result, Task
from pylomrf.inference.settings import Settings
from pylomrf.inference.solve import marginals, most_probable
from pylomrf.model import Model
from pylomrf.network.core import Network

if TYPE_CHECKING:
    from pylomrf.converting.problem import Problem
    from pylomrf.formats.dialects import Dialect

DIALECTS = ("lomrf", "alchemy", "tuffy", "pracmln")


def add_model_flags(parser: Parser, required: bool = True) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("-i", "--input", required=required, metavar="FILE", help="the theory (.mln)")
    add("-e", "--evidence", type=paths, default=[], metavar="FILES", help="evidence (.db), separated by commas")
    add_world_flags(add, required)
    add(
        "-noNegWeights",
        "--eliminate-negative-weights",
        action="store_true",
        help="turn each negative clause into positive unit clauses; this changes the distribution",
    )
    add("-noNegatedUnit", "--eliminate-negated-unit", action="store_true", help="turn each soft `w !A` into `-w A`")
    add_dynamic_flag(add)


def add_world_flags(add: Callable[..., object], required: bool) -> None:
    """-cw and -ow are Alchemy's and Tuffy's spellings."""
    lists: dict[str, Any] = {"action": "append", "default": [], "metavar": "PREDICATES"}
    add("-q", "--query", required=required, **lists, help="the predicates to report, such as HoldsAt/2")
    add("-cwa", "-cw", "--closed-world-assumption", dest="cwa", **lists, help="their atoms are false unless given")
    add("-owa", "-ow", "--open-world-assumption", dest="owa", **lists, help="their atoms are unknown unless given")


def add_dialect_flag(add: Callable[..., object]) -> None:
    add("--dialect", type=keyword(*DIALECTS), metavar="|".join(DIALECTS), help="the tool that -i and -e are for")


def add_dynamic_flag(add: Callable[..., object]) -> None:
    add(
        "-dynamic",
        "--dynamic-implementations",
        dest="dynamic",
        type=paths,
        default=[],
        metavar="FILES",
        help="Python files whose functions become built-in predicates and functions",
    )


def add_result_flags(parser: Parser) -> None:
    add = parser.add_argument_group("the result").add_argument
    add("-r", "--result", metavar="FILE", help="default: standard output")
    add(
        "--format",
        type=keyword("lomrf", "csv", "json"),
        default="lomrf",
        metavar="lomrf|csv|json",
        help="csv and json have a column for each argument, the value and the standard error",
    )
    add(
        "-mapOutput",
        "--map-output-type",
        type=keyword("all", "positive"),
        metavar="all|positive",
        help="for MAP, list every query atom (the default) or the true ones",
    )


def add_engine_flags(parser: Parser) -> None:
    add = parser.add_argument_group("the engine").add_argument

    def add_keyword(*names: str, choices: tuple[str, ...], **rest: Any) -> None:
        add(*names, type=keyword(*choices), metavar="|".join(choices), **rest)

    add_keyword("-inferType", "--inference-type", choices=("marginal", "map"), help="default: marginal")
    engines = ("auto", "exact", "mcsat", "mws", "ilp")
    add_keyword("--engine", choices=engines, help="default: auto, which is exact wherever that is affordable")
    add_keyword("-mapType", "--map-type", choices=("mws", "ilp"), help="for MAP, the same as --engine")
    add("--seed", type=whole_number, metavar="N", help="for the random choices; default: 0")
    add("--time-limit", type=positive_number, metavar="SECONDS", help="sample or search this long at most")

    add = parser.add_argument_group("MC-SAT").add_argument
    add("-samples", "--num-samples", dest="samples", type=positive_integer, metavar="N", help="take just so many")
    add(
        "--precision",
        type=fraction,
        metavar="ERROR",
        help="else sample until no standard error is larger; default: 0.01",
    )

    add = parser.add_argument_group("MaxWalkSAT").add_argument
    add(
        "-maxFlips",
        "--maximum-flips",
        dest="max_flips",
        type=whole_number,
        metavar="N",
        help="flips in each try; default: grows with the network",
    )
    add("-maxTries", "--maximum-tries", dest="max_tries", type=whole_number, metavar="N", help="restarts; default: 4")
    add(
        "-targetCost",
        "--target-cost",
        type=non_negative_number,
        metavar="COST",
        help="stop once the whole world costs no more; default: 0",
    )
    add(
        "-tabuLength",
        "--tabu-length",
        type=positive_integer,
        metavar="N",
        help="flips before an atom may flip back; default: 10",
    )
    add(
        "-pBest",
        "--probability-best-search",
        dest="greedy_chance",
        type=fraction,
        metavar="P",
        help="the chance of a greedy flip; default: 0.5",
    )

    add = parser.add_argument_group("accepted so that LoMRF's scripts run, with no effect here").add_argument
    add("-satHardUnit", "--sat-hard-unit", action="store_true", help="hard units are always fixed first")
    add("-satHardPriority", "--sat-hard-priority", action="store_true", help="hard clauses always come first")
    add("-unitProp", "--use-unit-propagation", type=boolean, metavar="BOOL", help="units are always propagated")
    add_keyword("-ilpSolver", "--ilp-solver", choices=("lpsolve", "ojalgo", "gurobi", "mosek"), help="always HiGHS")
    add_keyword("-ilpRounding", "--ilp-rounding", choices=("roundup", "mws"), help="nothing is rounded")
    unused = "tunes SampleSAT, which is biased and not used"
    add("-pSA", "--probability-simulated-annealing", type=fraction, metavar="P", help=unused)
    add("-saTemperature", "--simulated-annealing-temperature", type=fraction, metavar="T", help=unused)
    add("-lateSA", "--late-simulated-annealing", type=boolean, metavar="BOOL", help=unused)
    add("-numSolutions", "--number-of-solutions", type=positive_integer, metavar="N", help=unused)


def load_model(options: Namespace) -> Model:
    return Model.load(options.input, read_builtins(options.dynamic))


def load_problem(options: Namespace, dialect: "Dialect") -> "Problem":
    from pylomrf.converting.problem import Problem

    lists = {"query": options.query, "cwa": options.cwa, "owa": options.owa}
    problem = Problem.load(
        options.input, options.evidence, dialect=dialect, builtins=read_builtins(options.dynamic), **lists
    )
    return replace(problem, files=[*problem.files, *options.dynamic])


def input_files(model: Model, options: Namespace) -> list[str]:
    """Every file that the model flags make a command read, which no output may replace."""
    return [*model.theory.files, *options.evidence, *options.dynamic]


def grounding_options(options: Namespace) -> dict[str, Any]:
    """The keyword arguments for Model.ground."""
    rewrites = Rewrites(options.eliminate_negative_weights, options.eliminate_negated_unit)
    return {"query": options.query, "cwa": options.cwa, "owa": options.owa, "rewrites": rewrites}


def ground(model: Model, options: Namespace) -> Network:
    return model.ground(model.read_evidence(*options.evidence), **grounding_options(options))


def wants_map(options: Namespace) -> bool:
    return options.inference_type == "map" or (options.inference_type is None and options.engine in ("mws", "ilp"))


def task(options: Namespace) -> Task:
    return "map" if wants_map(options) else "marginal"


def engine_options(options: Namespace) -> dict[str, Any]:
    """The keyword arguments for marginals or most_probable."""
    given = {name: value for name, value in vars(options).items() if name in Settings.__dataclass_fields__}
    if wants_map(options) and options.map_type:
        if options.engine not in (None, options.map_type):
            raise InputError(f"-mapType {options.map_type} and --engine {options.engine} disagree; give one of them")
        given["engine"] = options.map_type
    return {name: value for name, value in given.items() if value is not None}


def solve(network: Network, options: Namespace) -> Result:
    return (most_probable if wants_map(options) else marginals)(network, **engine_options(options))
