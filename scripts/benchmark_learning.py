"""Score and time the learners on real data: `python scripts/benchmark_learning.py DATA [--training-only] [SET...]`.

DATA holds the folders caviar-meet, occupancy, h358-window and stanford-window, which docs/learning.md describes.
--training-only leaves the test files unread, and scores `fit` on ends of the training file that it has not seen.
The baselines are scored too if scikit-learn is installed.
"""

import argparse
import importlib.util
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import pylomrf
from pylomrf.sensing.scores import Confusion

CAVIAR = "caviar-meet"
LEARNERS = ("ADAGRAD", "CDA -lossAugmented", "MAX_MARGIN -lossAugmented", "MAX_MARGIN", "LIKELIHOOD")
RECORDINGS = {  # the training file, the test file, the label, and the columns left out
    "occupancy": ("datatraining.txt", "datatest2.txt", "Occupancy", ["Light"]),
    "h358-window": ("train.csv", "test.csv", "window_opening", []),
    "stanford-window": ("train.csv", "test.csv", "window_open", []),
}

Split = tuple[pd.DataFrame, pd.DataFrame]


def timed(*arguments: object) -> str:
    """Run a command, and say how long it took."""

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    before = clocks()
    done = subprocess.run([sys.executable, "-m", "pylomrf", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return "{:.1f} s, {:.1f} s CPU".format(*clocks() - before)


def report(name: str, found: np.ndarray, truth: np.ndarray, note: str = "") -> None:
    scores = Confusion(*(int(cell.sum()) for cell in (found & truth, ~found & ~truth, found & ~truth, ~found & truth)))
    print(f"  {name:<29}F1 {scores.f1:.3f}  precision {scores.precision:.3f}  recall {scores.recall:.3f}  {note}")


def caviar(folder: Path, output: Path, training_only: bool) -> None:
    for learner in LEARNERS:
        flags = "-i", folder / "theory.mln", "-t", folder / "train", "-ne", "HoldsAt/2", "-o", output
        took = timed("wlearn", *flags, "-alg", *learner.split())
        if training_only:
            print(f"  {learner:<29}{took}")
            continue
        model, pairs = pylomrf.Model.load(output), []
        for file in sorted(folder.glob("test/*.db")):
            best = pylomrf.most_probable(model.ground(model.read_evidence(file), query=["HoldsAt/2"]))
            found = {atom for atom, value in best.items() if value}
            true = set(file.with_suffix(".truth").read_text().replace(" ", "").split())
            pairs += [(atom in found, atom in true) for atom in found | true]
        report(learner, *np.array(pairs).T, took)


def recording(folder: Path, output: Path, training_only: bool) -> None:
    train_name, test_name, label, ignored = RECORDINGS[folder.name]

    def table(name: str) -> pd.DataFrame:
        return pd.read_csv(folder / name).select_dtypes("number").drop(columns=ignored).reset_index(drop=True)

    train = table(train_name)
    if training_only:
        cuts = len(train) // 2, int(0.7 * len(train))
        splits = [split for n in cuts for split in ((train[:n], train[n:]), (train[-n:], train[:-n]))]
        detections, note = [pylomrf.fit(seen, label).detect(unseen) for seen, unseen in splits], ""
    else:
        splits = [(train, table(test_name))]
        note = timed("fit", folder / train_name, "--label", label, "-o", output, "--ignore", ",".join(ignored))
        note += f", {output.read_text().count(':- Happens')} rules"
        detections = [pylomrf.detect(output, folder / test_name)]
    truth = np.concatenate([unseen[label] >= 0.5 for _, unseen in splits])
    report("fit", np.concatenate([d.frame().iloc[:, 0] > 0.5 for d in detections]), truth, note)
    report("always positive", np.ones_like(truth), truth)
    if importlib.util.find_spec("sklearn"):
        for name, found in baselines(splits, label):
            report(name, found, truth)


def baselines(splits: list[Split], label: str) -> Iterator[tuple[str, np.ndarray]]:
    """Classifiers of single rows at their default settings, with and without each sensor's recent changes."""
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    def inputs(frame: pd.DataFrame, lags: tuple[int, ...]) -> np.ndarray:
        readings = frame.drop(columns=label)
        return np.hstack([readings, *(readings.diff(lag).fillna(0) for lag in lags)])

    svm, boosting = make_pipeline(StandardScaler(), SVC()), GradientBoostingClassifier(random_state=0)
    for name, classifier in ("SVM", svm), ("gradient boosting", boosting):
        for lags in (), (5, 15, 30):
            found = [classifier.fit(inputs(a, lags), a[label] >= 0.5).predict(inputs(b, lags)) for a, b in splits]
            yield name + " + changes" * bool(lags), np.concatenate(found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=[CAVIAR, *RECORDINGS])
    parser.add_argument("--training-only", action="store_true")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore", pylomrf.PylomrfWarning)
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            if name not in (CAVIAR, *RECORDINGS) or not (options.data / name).is_dir():
                parser.error(f"there is no data set {name} in {options.data}")
            print(name, flush=True)
            score = caviar if name == CAVIAR else recording
            score(options.data / name, Path(scratch, "learned.mln"), options.training_only)
