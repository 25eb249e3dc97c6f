"""The experiment of Tsitsipas and Schubert (2021), on our reconstruction or on the authors' own files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pylomrf import progress
from pylomrf.arrays import Floats
from pylomrf.checking.slips import ground_with_warnings
from pylomrf.errors import InputError
from pylomrf.evidence import Evidence, Fact
from pylomrf.figures import save_figure
from pylomrf.files import StrPath, check_output, write_text
from pylomrf.formats.tables import safe_cell
from pylomrf.inference.results import Result
from pylomrf.inference.solve import marginals
from pylomrf.logic.syntax import Sentence, atoms_in
from pylomrf.model import Model
from pylomrf.network.core import Network
from pylomrf.sensing import plots
from pylomrf.sensing.evaluation import evaluate, load_truth
from pylomrf.sensing.events import HAPPENS, HOLDS_AT, extract
from pylomrf.sensing.scores import DEFAULT_THRESHOLD, SCORE_NAMES, Evaluation

RUNS = 5
SAMPLES = 1000  # LoMRF's default
TOLERANCE = 10  # time points: a flat and a change from each of five sensors
SOFT_INERTIA = 2.0
SHOWN_POINTS = 800
OUTPUTS = ("report.md", "table4.csv", "sweep.csv", "f1.png", "probability.png", "shapeoids.png")


class Finding(NamedTuple):
    claim: str
    holds: bool | None  # None if these files cannot test it
    reason: str


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    result: Result
    exact: Evaluation
    sampled: tuple[Evaluation, ...]

    @property
    def engines(self) -> dict[str, Sequence[Evaluation]]:
        return {"exact" if self.result.exact else "auto": [self.exact], "MC-SAT": self.sampled}


@dataclass(frozen=True, eq=False)
class Reproduction:
    scenarios: tuple[Scenario, ...]
    findings: tuple[Finding, ...]
    event_count: int
    synthetic: bool  # the narrative is ours
    reconstructed: bool  # the rules are ours
    inputs: tuple[StrPath, ...]
    tolerance: int = TOLERANCE  # for a second, lenient score

    def table(self, thresholds: Sequence[float] | None = None) -> pd.DataFrame:
        """Table 4: each score's mean over the runs, and its standard deviation."""
        rows = []
        for scenario in self.scenarios:
            for engine, group in scenario.engines.items():
                sweeps = [evaluation.sweep(thresholds or [evaluation.threshold]) for evaluation in group]
                for threshold in sweeps[0]:
                    scores = np.array([list(sweep[threshold].row().values()) for sweep in sweeps])
                    spread = scores.std(axis=0, ddof=1) if len(group) > 1 else scores[0] * 0
                    rows.append([safe_cell(scenario.name), engine, threshold, *scores.mean(axis=0), *spread])
        names = ["scenario", "engine", "threshold", *SCORE_NAMES, *(f"{name}_sd" for name in SCORE_NAMES)]
        return pd.DataFrame(rows, columns=names)

    def report(self) -> str:
        """The tables and findings, as Markdown."""
        first = self.scenarios[0].exact
        lines = [
            "# Indirect sensing with Markov Logic: a reproduction\n",
            "The method is that of Tsitsipas and Schubert (MRC at IJCAI 2021, CEUR-WS Vol-2995).",
            f"The rules are {'a reconstruction' if self.reconstructed else 'from the files given'}, and the narrative "
            f"is {'synthetic' if self.synthetic else 'from the files given'}. These are not the authors' figures.\n",
            f"## Table 4, at threshold {first.threshold:g}\n",
            f"MC-SAT: mean ± standard deviation of {len(self.scenarios[0].sampled)} runs.\n",
            _row(["Scenario", "Engine", *SCORE_NAMES]) + "\n" + _row(["---"] * 9),
        ]
        for row in self.table().to_dict("records"):
            digits = dict(zip(SCORE_NAMES, [0] * 4 + [3] * 3, strict=True))
            sampled = row["engine"] == "MC-SAT"
            cells = [f"{row[n]:.{d}f}" + f" ± {row[f'{n}_sd']:.{d}f}" * sampled for n, d in digits.items()]
            lines.append(_row([row["scenario"], row["engine"], *cells]))
        lenient = ", ".join(
            f"{s.name} {replace(s.exact, tolerance=self.tolerance).confusion.f1:.3f}" for s in self.scenarios
        )
        network = self.scenarios[0].result.network
        changes = sum(np.count_nonzero(np.diff(track.truth)) for track in first.tracks)
        lines += [
            f"\nAlways answering yes has F1 {first.always_positive.f1:.3f}.",
            f"When an answer may lag by {self.tolerance} time points, F1 is: {lenient}; always yes "
            f"{replace(first, tolerance=self.tolerance).always_positive.f1:.3f}.\n",
            "## Beside the paper's surviving numbers\n",
            _row(["", "Paper", "Here"]) + "\n" + _row(["---"] * 3),
            _row(["Shapeoid events", "4,393", f"{self.event_count:,}"]),
            _row(["Contact changes", "87", f"{changes:,}"]),
            _row(["Ground atoms", "13,177", f"{len(network.atoms):,}"]),
            _row(["Ground clauses", "26,353", f"{len(network.clauses):,}"]),
            *(
                _row([f"TP of {scenario.name}", printed, f"{scenario.exact.confusion.tp:,}"])
                for scenario, printed in zip(self.scenarios, ["288 (S#1)", "1,016 (S#2)"], strict=False)
            ),
            _row(["F1", "not in our copy", "above"]),
            *["\nThe narrative was made to the paper's size. Any likeness of the scores is chance."] * self.synthetic,
            "\n## The paper's findings\n",
        ]
        verdicts = {True: "holds", False: "does not hold", None: "not tested"}
        lines += [f"- {finding.claim}: **{verdicts[finding.holds]}**. {finding.reason}." for finding in self.findings]
        return "\n".join(lines) + "\n"

    def save(self, folder: StrPath) -> None:
        """Write the report, its tables as CSV, and the three figures."""
        report, table, sweep, *pictures = prepare_folder(folder, self.inputs)
        label = " (synthetic data)" * self.synthetic
        exact, sampled = ({s.name: getattr(s, kind) for s in self.scenarios} for kind in ("exact", "sampled"))
        figures = [
            plots.plot_f1(exact, f"F1 against the threshold{label}", sampled),
            plots.plot_probabilities(exact, f"Is the window open?{label}", SHOWN_POINTS),
            plots.plot_shapeoids(extract(shipped("evidence/opening.csv")), "One opening and closing (synthetic data)"),
        ]
        for figure, path in zip(figures, pictures, strict=True):
            save_figure(figure, path)
        write_text(table, self.table().round(4).to_csv(index=False))
        write_text(sweep, self.table(list(self.scenarios[0].exact.sweep())).round(4).to_csv(index=False))
        write_text(report, self.report() + "".join(f"\n![{path.stem}]({path.name})\n" for path in pictures))


def shipped(name: str) -> Path:
    """A file under kb/ or evidence/, in an installed package or in the source tree."""
    package = Path(__file__).parent.parent
    return package / "data" / name if (package / "data").is_dir() else package.parent / name


def prepare_folder(folder: StrPath, inputs: Sequence[StrPath] = ()) -> list[Path]:
    """Make the folder, and check that each output can be written."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    paths = [Path(folder, name) for name in OUTPUTS]
    for path in paths:
        check_output(path, inputs)
    return paths


def reproduce(
    kb: StrPath | Sequence[StrPath] = (),
    evidence: StrPath | Sequence[StrPath] = (),
    truth: StrPath | None = None,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    tolerance: int = TOLERANCE,
    runs: int = RUNS,
    samples: int = SAMPLES,
    seed: int = 0,
) -> Reproduction:
    """Run each theory in `kb` on the narrative, exactly and by MC-SAT. Files that are not given are our own."""
    kb, evidence = ([paths] if isinstance(paths, str | PathLike) else paths for paths in (kb, evidence))
    if evidence and not truth:
        raise InputError("a narrative of your own needs its ground truth; give it with --truth")
    if runs < 1 or tolerance < 0:
        raise InputError("the runs must be positive, and the tolerance must not be negative")
    names = [Path(path).stem for path in kb] or ["S#1", "S#2"]
    names = names if len(set(names)) == len(names) else list(map(str, kb))
    models = [Model.load(path) for path in kb or [shipped("kb/scenario1.mln"), shipped("kb/scenario2.mln")]]
    files, truth = evidence or [shipped("evidence/narrative.db")], truth or shipped("evidence/narrative-truth.db")
    narrative, labels = models[0].read_evidence(*files), load_truth(truth)
    scenarios = []
    with progress.task("scenarios", len(models) * runs) as advance:
        for name, model in zip(names, models, strict=True):
            result = marginals(network := _ground(model, narrative), seed=seed)
            sampled = []
            for run in range(runs):
                estimate = marginals(network, engine="mcsat", samples=samples, seed=seed + run)
                sampled.append(evaluate(estimate, labels, threshold))
                advance(1)
            scenarios.append(Scenario(name, result, evaluate(result, labels, threshold), tuple(sampled)))
    happened = [fact for fact in narrative if isinstance(fact, Fact) and fact.predicate == HAPPENS.name and fact.value]
    findings = (_ranking(scenarios), _ambiguity(scenarios[0], happened), _inertia(scenarios[-1], models[-1], narrative))
    inputs = (*(file for model in models for file in model.theory.files), *files, truth)
    return Reproduction(tuple(scenarios), findings, len(happened), not evidence, not kb, inputs, tolerance)


def _ground(model: Model, narrative: Evidence) -> Network:
    return ground_with_warnings(model, narrative, query=[str(HOLDS_AT)], cwa=[str(HAPPENS)])


def _ranking(scenarios: Sequence[Scenario]) -> Finding:
    claim = "A further, strong sensor raises F1"
    if len(scenarios) < 2:
        return Finding(claim, None, "That takes two theories")
    first, second = (scenario.exact.confusion.f1 for scenario in scenarios[:2])
    return Finding(
        claim, second > first, f"{scenarios[0].name} scores {first:.3f} and {scenarios[1].name} {second:.3f}"
    )


def _ambiguity(scenario: Scenario, happened: Sequence[Fact]) -> Finding:
    claim = "An ambiguous event pulls the probability towards 0.5"
    track = scenario.exact.tracks[0]
    rows = {str(time): row for row, time in enumerate(track.times[:-1])}
    horns = [fact.args[1] for fact in happened if re.match("(?i)UpwardHorn_?Mic", fact.args[0])]
    noises = np.array([rows[time] for time in horns if time in rows])
    if not len(noises):
        return Finding(claim, None, "The narrative has no UpwardHorn_Mic")
    before, after = (_conviction(track.probabilities[noises + shift]) for shift in (0, 1))
    reason = f"In {scenario.name}, {len(noises):,} microphone horns take the mean distance from 0.5"
    return Finding(claim, after < before, f"{reason} from {before:.3f} to {after:.3f}")


def _inertia(scenario: Scenario, model: Model, narrative: Evidence) -> Finding:
    claim = "Hard inertia keeps belief, and soft inertia lets it drift"

    def softened(sentence: Sentence) -> Sentence:
        is_inertia = sentence.hard and sum(atom.name == HOLDS_AT.name for atom in atoms_in(sentence.formula)) == 2
        return replace(sentence, weight=SOFT_INERTIA, hard=False) if is_inertia else sentence

    sentences = tuple(map(softened, model.theory.sentences))
    if sentences == model.theory.sentences:
        return Finding(claim, None, "The theory has no hard inertia axioms")
    soft = _conviction(marginals(_ground(Model(replace(model.theory, sentences=sentences)), narrative)).array)
    hard = _conviction(scenario.result.array)
    reason = f"In {scenario.name} the mean distance from 0.5 is {hard:.3f}"
    return Finding(claim, hard > soft, f"{reason}, and {soft:.3f} with inertia at weight {SOFT_INERTIA:g}")


def _conviction(probabilities: Floats) -> float:
    return float(np.abs(probabilities - 0.5).mean())


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|").replace("<", r"\<") for cell in cells) + " |"
