"""`pylomrf wlearn`: LoMRF's weight learning command."""

from collections.abc import Sequence
from typing import Any

from pylomrf.cli import console, flags
from pylomrf.cli.parser import (
    Parser,
    keyword,
    non_negative_number,
    paths,
    positive_integer,
    positive_number,
    whole_number,
)
from pylomrf.files import check_output
from pylomrf.grounding.grounder import Rewrites
from pylomrf.learning.learn import ALGORITHMS, learn, training_files
from pylomrf.learning.options import Options


def run(arguments: Sequence[str]) -> None:
    parser = _parser()
    # LoMRF's long flag has a space in it, and comes as one word or two.
    words = "\0".join(arguments).replace("--non-evidence\0atoms\0", "--non-evidence atoms\0")
    options = parser.parse(words.split("\0") if arguments else [])
    if options.l2 is not None and options.algorithm != "LIKELIHOOD":
        parser.error("--l2 is for -alg LIKELIHOOD")
    if options.epochs is not None and options.algorithm not in ("CDA", "ADAGRAD"):
        parser.error("--epochs is for -alg CDA and ADAGRAD; the others take -iterations")

    model, files = flags.load_model(options), training_files(options.training)
    if options.output:
        check_output(options.output, [*model.theory.files, *files, *options.dynamic])
    given = {name: getattr(options, name) for name in Options.__dataclass_fields__}
    learned = learn(
        model,
        files,
        query=options.query,
        algorithm=options.algorithm,
        cwa=options.cwa,
        owa=options.owa,
        add_unit_clauses=options.add_unit_clauses,
        rewrites=Rewrites(options.eliminate_negative_weights, options.eliminate_negated_unit),
        **{name: value for name, value in given.items() if value is not None},
    )
    if options.print_learned_weights_per_iteration:
        for step, weights in enumerate(learned.history, 1):
            console.say(f"step {step}: {' '.join(f'{weight + 0:.6g}' for weight in weights)}")
    console.emit(learned.text, options.output)
    console.say(learned.summary())


def _parser() -> Parser:
    parser = Parser(
        "wlearn",
        "Learn a theory's weights from evidence files that also list the true atoms of the predicates to predict.",
        "pylomrf wlearn -i theory.mln -t train -ne HoldsAt/2 -alg LIKELIHOOD -o learned.mln",
    )
    lists: dict[str, Any] = {"action": "append", "default": [], "metavar": "PREDICATES"}
    switch: dict[str, Any] = {"action": "store_true"}
    positive: dict[str, Any] = {"type": positive_number, "metavar": "X"}
    amount: dict[str, Any] = {"type": non_negative_number, "metavar": "X"}

    add = parser.add_argument_group("the model and the data").add_argument
    add("-i", "--input", required=True, metavar="FILE", help="the theory (.mln)")
    add(
        "-t",
        "--training",
        required=True,
        type=paths,
        metavar="FILES",
        help=".db files or folders; each file is a world",
    )
    names = "-ne", "--non-evidence atoms", "--non-evidence-atoms"
    add(*names, dest="query", required=True, **lists, help="the predicates to predict, such as HoldsAt/2")
    add("-owa", "--open-world-assumption", dest="owa", **lists, help="hidden: unknown unless given")
    add("-cwa", "--closed-world-assumption", dest="cwa", **lists, help="false unless given, even if never mentioned")
    add("-o", "--output", metavar="FILE", help="the learned theory; default: standard output")
    add("-addUnitClauses", "--add-unit-clauses", **switch, help="add a soft unit clause for every predicate")
    add("-noNegWeights", "--eliminate-negative-weights", **switch, help="as in infer")
    add("-noNegatedUnit", "--eliminate-negated-unit", **switch, help="as in infer")
    add(
        "-dynamic",
        "--dynamic-implementations",
        dest="dynamic",
        type=paths,
        default=[],
        metavar="FILES",
        help="as in infer",
    )

    add = parser.add_argument_group("the learner").add_argument
    add(
        "-alg",
        "--algorithm",
        type=keyword(*ALGORITHMS),
        default="MAX_MARGIN",
        metavar="|".join(ALGORITHMS),
        help="default: MAX_MARGIN",
    )
    add("-lossAugmented", "--loss-augmented", **switch, help="learn from the world that is both likely and wrong")
    add("-lossScale", "--loss-scale", **amount, help="MAX_MARGIN and CDA: the loss of a wrong atom; default: 1")
    add(
        "-iterations",
        "--maximum-iterations",
        dest="iterations",
        type=whole_number,
        metavar="N",
        help="MAX_MARGIN and LIKELIHOOD; default: 1000",
    )
    add("--epochs", type=positive_integer, metavar="N", help="CDA and ADAGRAD; default: 1, or 10 with hidden atoms")
    add("--seed", type=whole_number, metavar="N", help="for search and sampling in wide networks; default: 0")
    add(
        "-printLearnedWeightsPerIteration",
        "--print-learned-weights-per-iteration",
        **switch,
        help="list each step's weights",
    )
    solvers = "lpsolve", "ojalgo", "gurobi", "mosek"
    add("-ilpSolver", "--ilp-solver", type=keyword(*solvers), metavar="|".join(solvers), help="no effect: SciPy solves")

    add = parser.add_argument_group("MAX_MARGIN").add_argument
    add("-C", "--C", dest="c", **positive, help="the cost of slack; default: 1000")
    add("-epsilon", "--epsilon", **amount, help="the tolerance; default: 0.001")
    add("-L1Regularization", "--L1-regularization", dest="l1_regularization", **switch, help="penalise |w|, not w²")
    add("-nonMarginRescaling", "--non-margin-rescaling", **switch, help="ask for a margin of 1, whatever the loss")

    parser.add_argument_group("CDA").add_argument("-sigma", "--sigma", **positive, help="the penalty; default: 1")

    add = parser.add_argument_group("ADAGRAD").add_argument
    add("-lambda", "--lambda", dest="lambda_", **amount, help="the L1 penalty; default: 0.01")
    add("-eta", "--eta", **positive, help="the learning rate; default: 1")
    add("-delta", "--delta", **amount, help="damps the first steps; default: 1")

    add = parser.add_argument_group("LIKELIHOOD").add_argument
    add("--l2", **amount, help="the penalty is X/2 times the sum of w²; default: chosen by cross-validation")
    return parser
