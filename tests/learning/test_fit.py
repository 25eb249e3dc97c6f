"""Fitting rules to a labelled series: the learner, the theory that it writes, and the command."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import pylomrf
from pylomrf.cli.main import main
from pylomrf.sensing.transitions import Firings, Transitions, cross_validate

QUICK = {"penalty": 0.1, "spans": [4], "levels": 1}


def recording(seed, length=600):
    """A heater that warms a room, and a sensor that has nothing to do with it."""
    random = np.random.default_rng(seed)
    on = np.searchsorted(np.cumsum(random.integers(20, 45, length)), np.arange(length)) % 2
    readings = {
        "temperature": 18 + lfilter([0.1], [1, -0.9], 4 * on) + random.normal(0, 0.02, length),
        "hum of mains": random.normal(50, 1, length),
        "heater on": on,
    }
    return pd.DataFrame(readings, index=pd.date_range("2024-01-01", periods=length, freq="min", name="time")).round(2)


def random_task(random, length, rate=0.3):
    table = random.random((length, 4)) < rate
    firings = Firings.of(iter([table[:, :1], table[:, 1:]]))
    return table, Transitions(firings, random.random(length) < 0.5, random.random(length) < 0.8, np.ones(4))


@pytest.fixture(scope="module")
def fitted():
    return pylomrf.fit(recording(0), "heater on")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(flags="", frame=None, **dialect):
        (recording(0, 300) if frame is None else frame).to_csv("train.csv", **dialect)
        quick = ["--penalty", "0.1", "--spans", "4", "--levels", "1"]
        status = main(["fit", "train.csv", "--label", "heater on", "-o", "m.mln", *quick, *flags.split()])
        return status, capsys.readouterr().err

    return run


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_the_slope_of_the_loss(seed):
    random = np.random.default_rng(seed)
    _, task = random_task(random, 40)
    weights = random.normal(size=(5, 2))
    steps = 1e-6 * np.eye(10).reshape(10, 5, 2)
    slopes = [(task.loss(weights + step)[0] - task.loss(weights - step)[0]) / 2e-6 for step in steps]
    assert task.loss(weights)[1].ravel() == pytest.approx(slopes, abs=1e-6)


def test_a_rules_worth_is_the_loss_without_it():
    random = np.random.default_rng(0)
    _, task = random_task(random, 40)
    weights = random.random((5, 2))
    losses = [task.loss(weights * (1 - mask))[0] for mask in np.eye(10).reshape(10, 5, 2)[2:]]
    assert task.worths(weights) == pytest.approx(np.array(losses) - task.loss(weights)[0])


def test_recovers_sampled_weights_and_drops_the_useless_rules():
    random = np.random.default_rng(0)
    table, task = random_task(random, 12_000, 0.15)
    weights = np.array([[-3, -2.5], [3, 0], [0, 2.5], [0, 0], [0, 0]])
    scores = np.column_stack([weights[0] + table @ weights[1:], np.zeros(len(table))])
    effects = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    truth = pd.Series(effects).map({0: 1, 1: 0}).ffill().fillna(0).to_numpy(dtype=bool)
    found = Transitions(task.firings, truth, task.labelled, task.costs).pruned(0.1)
    assert found == pytest.approx(weights, abs=0.25)
    assert ((found == 0) == (weights == 0)).all()


def test_folds_are_contiguous_and_their_labels_unseen():
    _, task = random_task(np.random.default_rng(0), 200)
    folds = task.folds()
    assert np.concatenate([np.flatnonzero(fold) for fold in folds]).tolist() == np.flatnonzero(task.labelled).tolist()
    flipped = Transitions(task.firings, task.truth ^ folds[2], task.labelled, task.costs)
    first, second = (cross_validate(each, [0.1]).probabilities[folds[2]] for each in (task, flipped))
    assert first.tolist() == second.tolist()


def test_inference_on_the_theory_gives_the_odds_that_its_comment_states(fitted):
    detection = fitted.detect(recording(1, 200))
    times = dict(detection.events.occurrences())
    scores = {"InitiatedAt": np.zeros(200), "TerminatedAt": np.zeros(200)}
    for weight, effect, event in re.findall(r"(?m)^(\S+) (\w+)\(HeaterOn, t\) :- (?:Happens\((\w+))?", fitted.text):
        scores[effect][times[event] if event else slice(None)] += float(weight)
    expected = [1 / (1 + np.exp(-float(re.search(r"(?m)^(\S+) HoldsAt\(HeaterOn, 0\)", fitted.text)[1])))]
    for start, stop in np.exp(list(scores.values())).T[1:]:
        expected.append((start + expected[-1]) / (start + stop + 1))
    assert detection.probabilities["HeaterOn"] == pytest.approx(expected, abs=1e-9)


def test_finds_the_cause_and_says_it_first(fitted):
    firsts = [next(rule for rule in fitted.rules if rule.effect == e) for e in ("InitiatedAt", "TerminatedAt")]
    assert [rule.meaning.split(" by ")[0] for rule in firsts] == ["temperature rose", "temperature fell"]
    assert all(rule.meaning in fitted.text and "Temp" in rule.event for rule in fitted.rules)
    other = recording(1)
    found = fitted.detect(other.drop(columns="heater on")).probabilities["HeaterOn"]
    assert np.mean((found > 0.5) == other["heater on"]) > 0.95
    assert fitted.held_out.f1 > 0.9


def test_nothing_is_normalised_on_the_new_readings(fitted):
    calm, wild = recording(1), recording(1)
    wild.iloc[300:, :2] *= 10
    first, second = (fitted.detect(frame).probabilities["HeaterOn"][:300] for frame in (calm, wild))
    assert first == pytest.approx(second, abs=1e-9)


def test_labels_of_noise_give_a_warning():
    frame = recording(0).assign(**{"heater on": np.random.default_rng(0).integers(2, size=600)})
    with pytest.warns(pylomrf.PylomrfWarning, match="no better than a constant"):
        pylomrf.fit(frame, "heater on", spans=[4], levels=0)


def test_empty_labels_are_unknown_and_not_false():
    frame = recording(0)
    blanked = frame.assign(**{"heater on": frame["heater on"].where(np.arange(600) < 300)})
    found = pylomrf.fit(blanked, "heater on", **QUICK).detect(frame).probabilities["HeaterOn"]
    assert np.mean(((found > 0.5) == frame["heater on"])[300:]) > 0.9


def test_column_names_stay_comments():
    frame = recording(0, 300)
    odd = frame.rename(columns={"temperature": "temp (*/\n9 HoldsAt(f, t) /*)", "heater on": 'on "/*"'})
    plain = pylomrf.fit(frame, "heater on", fluent="On", **QUICK)
    assert pylomrf.fit(odd, 'on "/*"', **QUICK).model.theory.sentences == plain.model.theory.sentences


def test_the_saved_theory_serves_detect_follow_and_explain(run, capsys):
    assert run()[0] == 0
    assert json.loads(Path("m.mln.calibration.json").read_text())["version"] == 1
    recording(1, 90).drop(columns="heater on").to_csv("new.csv")
    assert main(["detect", "m.mln", "new.csv", "-o", "batch.csv"]) == 0
    assert main(["detect", "m.mln", "new.csv", "--follow", "-o", "live.csv"]) == 0
    batch, live = (pd.read_csv(name).HeaterOn.tolist() for name in ("batch.csv", "live.csv"))
    assert live == pytest.approx(batch, abs=1e-6)
    assert main(["shapeoids", "new.csv", "--kb", "m.mln", "-o", "new.db"]) == 0
    capsys.readouterr()
    assert main(["explain", "HoldsAt(HeaterOn,50)", "-i", "m.mln", "-e", "new.db", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == pytest.approx(batch[50], abs=1e-6)


def test_spelling_and_ignored_columns_change_nothing(run):
    run()
    plain, frame = Path("m.mln").read_text(), recording(0, 300)
    frame = frame.assign(lamp=frame["heater on"], **{"heater on": frame["heater on"].map({0: "Off", 1: "ON"})})
    assert run("--ignore LAMP", frame, sep=";", decimal=",")[0] == 0
    assert Path("m.mln").read_text() == plain


def test_a_copy_of_the_calibration_leaves_no_stale_one_beside_the_theory(run):
    Path("m.mln.calibration.json").write_text("stale")
    assert run("--save-calibration copy.json")[0] == 0
    assert Path("m.mln.calibration.json").read_text() == Path("copy.json").read_text()


@pytest.mark.parametrize(
    ("flags", "label", "message"),
    [
        ("--label heater_on", None, "did you mean heater on"),
        ("--label temperature", None, "labels must lie from 0 to 1"),
        ("--label temperature --ignore temperature", None, "cannot be ignored"),
        ("--fluent on", None, "not a constant"),
        ("-o train.csv", None, "also an input"),
        ("-o -", None, "--save-calibration"),
        ("", 0, "never true"),
        ("", "cat", "holds no labels"),
    ],
)
def test_mistakes_are_named_and_nothing_is_lost(run, flags, label, message):
    Path("m.mln").write_text("kept")
    frame = recording(0, 100)
    status, errors = run(flags, frame if label is None else frame.assign(**{"heater on": label}))
    assert status != 0
    assert message in errors
    assert Path("m.mln").read_text() == "kept"
    assert not Path("m.mln.calibration.json").exists()


@pytest.mark.parametrize("rows", [np.arange(600) % 10 == 0, np.random.default_rng(0).random(600) < 0.1])
def test_spot_checks_say_nothing_about_the_rows_between_them(rows):
    frame = recording(0)
    fitted = pylomrf.fit(frame.assign(**{"heater on": frame["heater on"].where(rows)}), "heater on", **QUICK)
    assert sum(fitted.held_out) == rows.sum()


def test_a_label_in_a_log_of_changes_stands_until_the_next():
    frame = recording(0)
    log = frame.assign(**{"heater on": frame["heater on"].where(frame["heater on"].diff() != 0)})
    assert pylomrf.fit(log, "heater on", **QUICK).text == pylomrf.fit(frame, "heater on", **QUICK).text


def test_a_calibration_may_list_an_ignored_column():
    frame = recording(0, 300)
    fitted = pylomrf.fit(frame, "heater on", ignore=["Hum of mains"], calibration=pylomrf.calibrate(frame), **QUICK)
    assert [sensor.column for sensor in fitted.calibration.sensors] == ["temperature"]
