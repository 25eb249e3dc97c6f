"""Refusals, bad lines, the state file and the command."""

import io
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pylomrf
from pylomrf.cli.main import main
from tests.streaming.prefixes import assert_matches
from tests.streaming.test_answers import HARD, SOFT, story

ROOT = Path(__file__).parents[2]
GREENHOUSE = ["stream", "-i", str(ROOT / "kb/greenhouse.mln"), "-q", "HoldsAt/2"]


def stream_of(theory=SOFT, **options):
    return pylomrf.Stream(pylomrf.Model.parse(theory), **{"query": "HoldsAt", **options})


def rounded(steps):
    return [(time, {atom: round(p, 9) for atom, p in values.items()}) for time, values in steps]


@pytest.mark.parametrize(
    ("sentences", "reason"),
    [
        ("1 P(t) => P(u)", "4:1: .* links the times t and u"),
        ("1 P(t) ^ u > t => P(u)", "links the times t and u"),
        ("P(0) => P(t).", "links the times t and 0"),
        ("P(t) :- E(u) ^ u = t - 1.", "completion .* every time point u"),
        ("1 Exist t P(t)", "every time point t"),
        ("1 P(t) => P(t * 2)", r"the time t \* 2 in P"),
        ("time later(time)", "the function later/1"),
        ("Q(time, time)\nQ(t, t) :- E(t).", "Q/2 has several time arguments"),
        ("time = {Morning, Evening}", "has Morning|has Evening"),
        ("time = {0, 10, 20}", "skips 1"),
    ],
)
def test_refusals(sentences, reason):
    with pytest.raises(pylomrf.InputError, match=reason) as refusal:
        stream_of(f"P(time)\nE(time)\n\n{sentences}", query="P")
    assert "cannot be streamed" in str(refusal.value)


def test_a_theory_without_a_clear_time_is_refused():
    with pytest.raises(pylomrf.InputError, match="it has no time"):
        stream_of("Smokes(p)", query="Smokes")
    with pytest.raises(pylomrf.InputError, match="any of the types day, floor"):
        stream_of("P(floor, day)\n1 P(f, d) => P(f++, d++)", query="P")


def test_a_query_without_constants_is_refused_before_any_line_is_lost():
    with pytest.raises(pylomrf.InputError, match=r"the type room has no constants.* -e"):
        stream_of("Open(room, time)", query="Open")


def test_too_many_coupled_atoms_are_named():
    stream = stream_of("n = {1,...,30}\nP(n, time)\nZ()\n1 P(x, t) ^ Z() => P(x, t++)", query="P,Z")
    with pytest.raises(pylomrf.TooLargeError, match=r"31 atoms .* at most 16.* P\(1,1\)"):
        stream.push(["P(1, 0) 0.2", "P(1, 4) 0.2"])


def test_a_backlog_is_answered_up_to_where_too_many_atoms_are_coupled():
    stream = stream_of("n = {1,...,30}\nP(n, time)\nE(time)\nZ()\n1 P(x, t) ^ E(t) ^ Z() => P(x, t++)", query="P,Z")
    times = []
    with pytest.raises(pylomrf.TooLargeError):
        times.extend(step.time for step in stream.follow(["!E(0)", "E(9)", "E(10)", "!E(20)"]))
    assert times[:10] == list(range(10))


@pytest.mark.parametrize("definition", ["2 Go(t) => Starts(t)\nStarts(t) => Go(t).", "Starts(t) <=> Go(t)."])
def test_an_effect_that_is_closed_for_want_of_a_rule_is_named(definition, recwarn):
    theory = f"Go(time)\nStarts(time)\nOn(time)\nStarts(t) v On(t) => On(t++).\n{definition}"
    for flags in {"owa": "Starts"}, {"cwa": "Starts"}, {}:
        stream_of(theory, query="On", **flags)
        assert ["Give -owa Starts/1" in str(heard.message) for heard in recwarn] == [True] * (not flags)


def test_the_rest_of_a_broken_formula_binds_unknown_atoms_as_in_infer():
    theory, feed = "A(time)\nB(time)\nC(time)\nQ(time)\nA(t) => B(t) ^ C(t).\n1 C(t) => Q(t)", ["A(0)", "C(0) 0.3"]
    with pytest.warns(pylomrf.PylomrfWarning, match="breaks"):
        steps = list(stream_of(theory, query="Q").follow(feed))
        assert_matches(steps, theory, feed, 0, 0, query="Q", cwa="B")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Happens(Go, 1)", "comes late"),
        ("Happens(Go, 4", "never closed"),
        ("0.5", "expected a fact"),
        ("Happens(Goo, 9)", "Goo is not a known event; did you mean Go?"),
        ("Hapens(Go, 9)", "did you mean Happens?"),
        ("Happens(Go)", "takes 2 arguments"),
        ("Happens(Go, Noon)", "a time is a plain integer"),
        ("Happens(Go, 99999999)", "--max-jump"),
        ("Happens(Go, -1)", "before the first time point"),
        ("!Happens(Stop, 4)", "another value"),
        ("A = f(B)", "a mapping is fixed at the start"),
        ("junk /* that opens no comment", "never closed"),
        ("x" * 2_000_000, "at most"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_line_changes_nothing(line, reason):
    before, after = ["Happens(Tick, 2)", "Happens(Go, 3)", "Happens(Stop, 4)"], ["Happens(Tick, 5)"]
    heard = []
    steps = list(stream_of(on_skip=heard.append).follow([*before, line, *after]))
    assert rounded(steps) == rounded(stream_of().follow(before + after))
    assert len(heard) == 1 and heard[0].startswith("<feed>:4: skipped") and reason in heard[0]


def test_text_as_people_write_it():
    text = "\ufeff/* A\r\nstory */\r\n\r\nHappens( Tick,2 ). // so\r\nHappens(Go, 3) Happens(Go, 3)\rHappens(Tick, 5)"
    heard = []
    steps = list(stream_of(on_skip=heard.append).follow(io.BytesIO(text.encode().replace(b"so", b"\xff"))))
    assert rounded(steps) == rounded(stream_of().follow(["Happens(Tick, 2)", "Happens(Go, 3)", "Happens(Tick, 5)"]))
    assert not heard


def test_a_comment_may_start_after_a_fact_and_outlast_a_restart(tmp_path):
    steps = stream_of(state=tmp_path / "state").push(["Happens(Tick, 2)", "Happens(Go, 3) /* not"])
    steps += stream_of(state=tmp_path / "state").follow(["Happens(Stop, 3)", "*/ Happens(Tick, 5)"])
    assert rounded(steps) == rounded(stream_of().follow(["Happens(Tick, 2)", "Happens(Go, 3)", "Happens(Tick, 5)"]))


def test_an_accent_that_stands_apart_joins_its_letter_even_across_pieces():
    stream = stream_of("p = {Zoë}\nIn(p, time)", query="In")
    (steps,) = stream.blocks(["In(Zoe", "\u0308, 0) 0.25\n"])
    assert rounded(steps) == [(0, {"In(Zoë,0)": 0.25})]


def test_a_fact_that_the_hard_formulas_rule_out_is_skipped_even_if_that_shows_later():
    theory = HARD.replace("1.5 ", "").replace("t - 1)", "t - 1).").replace("0.7 ", "").replace("Stop, t)", "Stop, t).")
    good = ["Happens(Tick, 1)", "Happens(Go, 2)", "Happens(Tick, 2)", "Happens(Tick, 6)"]
    heard = []
    stream = stream_of(theory, on_skip=heard.append)
    steps = list(stream.follow([*good[:2], "Happens(Stop, 2)", "HoldsAt(B, 2)", *good[2:]]))
    assert rounded(steps) == rounded(stream_of(theory).follow(good))
    assert ["HoldsAt(B, 2) is skipped" in heard[0], "at time 3, Happens(Stop, 2) is skipped" in heard[1]] == [True] * 2
    assert "TerminatedAt(f, t) => !HoldsAt(f, t++)" in heard[1]


def test_hard_formulas_that_fail_by_themselves_end_the_stream():
    stream = stream_of("P(time)\nE(time)\nP(0).\nP(t) => P(t++).\nt > 3 => !P(t).", query="P")
    with pytest.raises(pylomrf.UnsatisfiableError, match="at time 4"):
        stream.push("E(9)")


@pytest.mark.parametrize("lag", [0, 2])
def test_a_kill_at_any_character_loses_nothing(tmp_path, lag):
    text = "\n".join([*story(5), "Happens(Tick, 5)", "Happens(Go, 6)"]) + "\n"
    whole = rounded(stream_of(lag=lag).follow(text.splitlines()))
    for place in range(5, len(text), 29):
        state = tmp_path / f"{place}.json"
        first = stream_of(lag=lag, state=state)
        first.read(text[:place])
        steps = [step for some in first.answers() for step in some] if place % 2 else []
        rest = text if place % 3 == 0 else text[place:]  # the feed starts over, or goes on
        steps += stream_of(lag=lag, state=state).follow(io.BytesIO(rest.encode()))
        assert rounded(steps) == whole


def test_the_end_of_the_input_leaves_the_last_time_point_open(tmp_path):
    def run(*lines):
        return rounded(stream_of(state=tmp_path / "state").follow(lines))

    feed = ["Happens(Tick, 1)", "Happens(Go, 2)", "HoldsAt(A, 3) 0.9", "HoldsAt(B, 3) 0.9", "Happens(Go, 4)"]
    whole = rounded(stream_of().follow(feed))
    assert run(*feed[:2]) == whole[:3] and run() == []
    assert [time for time, _ in run(feed[2])] == [3]
    assert run(*feed[3:]) == whole[3:]  # time 3 got another fact, so it is answered again


def test_a_state_that_does_not_fit_is_refused_and_kept(tmp_path):
    state = tmp_path / "state"
    stream_of(state=state).push(story(4))
    saved = state.read_text()
    for text, options, reason in [
        (saved, {"theory": HARD}, "another theory"),
        (saved, {"lag": 1}, "a lag of 0"),
        (json.dumps(json.loads(saved) | {"version": 2}), {}, "version 2"),
        (saved.replace('"cut": ', '"cut": 1'), {}, "damaged"),
        ("Happens(Go, 1)", {}, "not the state of a stream"),
    ]:
        state.write_text(text)
        with pytest.raises(pylomrf.InputError, match=reason):
            stream_of(state=state, **options)
        assert state.read_text() == text


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_the_command_answers_at_once_and_resumes(tmp_path, stop, monkeypatch, capsys):
    arguments = [*GREENHOUSE, "--state", str(tmp_path / "state")]
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "pylomrf", *arguments], text=True, **pipes) as process:
        process.stdin.write("Happens(Rain, 7)\nHappens(VentOpen, 7)\nHappens(Watering, 9)\n")
        process.stdin.flush()
        early = [process.stdout.readline() for _ in range(3)]
        process.send_signal(stop)
    assert early == ["HoldsAt(Wet,6) 0.0\n", "HoldsAt(Wet,7) 0.0\n", "HoldsAt(Wet,8) 0.6224593\n"]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"oops\nHappens(Rain, 10)\n")))
    assert main(arguments) == 0
    out, err = capsys.readouterr()
    rest = "HoldsAt(Wet,9) 0.6224593\nHoldsAt(Wet,10) 0.9820948\n"
    # A kill may come between printing and saving, and then those answers come twice.
    assert out == rest or (stop == signal.SIGKILL and out == "".join(early) + rest)
    assert "<stdin>:1: skipped `oops`" in err and "1 line skipped" in err


def test_no_output_may_be_an_input(capsys):
    assert main([*GREENHOUSE, "--state", GREENHOUSE[2]]) == 1
    assert "is also an input" in capsys.readouterr().err
