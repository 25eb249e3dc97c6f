import json
from collections import Counter

import numpy as np
import pytest

from pylomrf.cli.main import main
from pylomrf.errors import InputError, PylomrfWarning
from pylomrf.sensing.evaluation import evaluate

PROBABILITIES = [0.1, 0.6, 0.7, 0.9, 0.8, 0.2, 0.3, 0.1]
TRUTH = [0, 1, 1, 1, 0, 0, 1, 0]
RESULTS = {
    "r.result": "".join(f"HoldsAt(Open,{t}) {p}\n" for t, p in reversed(list(enumerate(PROBABILITIES)))),
    "atoms.csv": "predicate,arg1,arg2,value\n"
    + "".join(f"HoldsAt,Open,{t},{p}\n" for t, p in enumerate(PROBABILITIES)),
    "rows.csv": "time,Open\n" + "".join(f"{t},{p}\n" for t, p in enumerate(PROBABILITIES)),
}
TRUTHS = {
    "t.db": "// labels\n!HoldsAt(Open, 0)\n" + "".join(f"HoldsAt(Open, {t})\n" for t in np.flatnonzero(TRUTH)),
    "t.csv": "time;temp;contact\n" + "".join(f"{t};20,5;{label}\n" for t, label in enumerate(TRUTH)),
}


def test_a_table_worked_out_on_paper():
    evaluation = evaluate(PROBABILITIES, TRUTH)
    assert evaluation.confusion.row() == pytest.approx(
        {"TP": 2, "TN": 3, "FP": 1, "FN": 2, "precision": 2 / 3, "recall": 1 / 2, "F1": 4 / 7}
    )
    assert [(e.start, e.length, e.delay) for e in evaluation.episodes()] == [("1", 3, 1), ("6", 1, None)]
    assert evaluate(PROBABILITIES, TRUTH, tolerance=1).confusion == (3, 5, 0, 0)


@pytest.mark.parametrize("tolerance", [0, 1, 4])
def test_the_sweep_against_counting(tolerance):
    random = np.random.default_rng(tolerance)
    values, truth = random.random(200).round(2), np.cumsum(random.random(200) < 0.1) % 2
    for threshold, table in evaluate(values, truth, tolerance=tolerance).sweep().items():
        seen = Counter(
            (p > threshold, (p > threshold) in truth[max(t - tolerance, 0) : t + 1]) for t, p in enumerate(values)
        )
        assert table == (seen[True, True], seen[False, True], seen[True, False], seen[False, False])


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("truth", TRUTHS)
def test_every_form_gives_the_same_table(result, truth, tmp_path, capsys):
    (tmp_path / result).write_text(RESULTS[result])
    (tmp_path / truth).write_text(TRUTHS[truth])
    assert main(["evaluate", str(tmp_path / result), str(tmp_path / truth), "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert [scores[name] for name in ("TP", "TN", "FP", "FN")] == [2, 3, 1, 2]


def test_unrelated_files_are_refused(tmp_path):
    (tmp_path / "r.result").write_text(RESULTS["r.result"])
    (tmp_path / "t.db").write_text("HoldsAt(Shut, 1)\n")
    with pytest.raises(InputError, match="the truth is about"):
        evaluate(tmp_path / "r.result", tmp_path / "t.db")
    with pytest.raises(InputError, match="no time in common"):
        evaluate({"time": [0, 1], "p": [0.5, 0.5]}, {"time": [5, 6], "y": [0, 1]})


@pytest.mark.parametrize("times", [np.arange(1, 9), 1_700_000_000 + 60 * np.arange(8), [f"10:0{t}" for t in range(8)]])
def test_time_points_map_to_the_rows_that_they_came_from(times, tmp_path):
    (tmp_path / "r.result").write_text(RESULTS["r.result"] + "InitiatedAt(Open,3) 1\n")
    assert evaluate(tmp_path / "r.result", {"time": times, "y": TRUTH}).confusion == (2, 3, 1, 2)


def test_time_points_of_another_step_are_refused(tmp_path):
    (tmp_path / "r.result").write_text(RESULTS["r.result"])
    truth = {"time": [f"10:{t:02}" for t in range(15)], "y": np.repeat(TRUTH, 2)[1:]}
    with pytest.raises(InputError, match="--step"):
        evaluate(tmp_path / "r.result", truth)
    assert evaluate(tmp_path / "r.result", truth, step="2min").confusion == (2, 3, 1, 2)


def test_a_contact_that_logs_only_changes():
    assert evaluate(PROBABILITIES, {"time": [0, 2, 4], "y": ["closed", "open", "closed"]}).confusion == (2, 5, 1, 0)


def test_labels_are_never_guessed_among_several_columns():
    truth = {"silent": [0] * 8, "share": np.multiply(TRUTH, 0.8)}
    with pytest.raises(InputError, match="--label"):
        evaluate(PROBABILITIES, truth)
    assert evaluate(PROBABILITIES, truth, label="SHARE").confusion == (2, 3, 1, 2)


def test_labels_without_times_must_match_row_for_row():
    with pytest.raises(InputError, match="7 labels from row 0 cannot be matched with 8 results"):
        evaluate(PROBABILITIES, TRUTH[1:])
    with pytest.raises(InputError, match="the truth has no times"):
        evaluate({"time": range(1, 9), "p": PROBABILITIES}, TRUTH)


def test_what_the_truth_leaves_out_is_pointed_out(tmp_path, capsys):
    (result := tmp_path / "r.result").write_text(RESULTS["r.result"] + "InitiatedAt(Open,3) 1\n")
    for text, message in (TRUTHS["t.db"], "says nothing of InitiatedAt"), ("", "the truth has no atoms"):
        (tmp_path / "t.db").write_text(text)
        assert main(["evaluate", str(result), str(tmp_path / "t.db")]) == 0
        assert message in capsys.readouterr().err


def test_swapped_arguments_are_noticed():
    with pytest.warns(PylomrfWarning, match="the result comes first"):
        evaluate(TRUTH, PROBABILITIES)


def test_labels_cover_only_what_the_truth_says():
    result = {"time": range(100), "p": [1.0] * 100}
    changes = {"time": [0, 5, 20, 30], "open": [0, 0, 1, 0]}  # a restart repeats the state
    assert tuple(evaluate(result, changes).confusion) == (10, 0, 90, 0)
    times = [*range(30), *range(70, 100)]
    with pytest.warns(PylomrfWarning, match="not scored in 40 rows"):
        assert evaluate(result, {"time": times, "open": [0] * 20 + [1] * 10 + [0] * 30}).confusion.tp == 10
    with pytest.raises(InputError, match="episodes"):
        evaluate(result, {"start time": [20, 60], "end time": [30, 70], "open": [1, 1]})
    with pytest.raises(InputError, match="never false"):
        evaluate(result, {"time": range(100), "open": [1, None] * 50})
