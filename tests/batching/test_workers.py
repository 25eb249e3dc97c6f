"""Real worker processes: local ones, and a Dask cluster that listens on loopback only."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

import pylomrf
from pylomrf.batching import cluster as cluster_workers
from tests.batching.conftest import MODEL, batch, inferred, results, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
SAMPLED = ["--engine", "mcsat", "-samples", "200", "--seed", "7"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def waiting_worker():
    """The process that has come to the file with 777 in it."""
    until(Path("../waiting").exists)
    return psutil.Process(int(Path("../waiting").read_text()))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_sampled_results_are_those_of_infer_with_the_same_seed():
    expected = {f"{name}.result": inferred(f"days/{name}.db", *SAMPLED) for name in "abc"}
    assert batch("days", "-j", "2", *SAMPLED) == 0
    assert results() == expected
    assert expected["a.result"] != inferred("days/a.db", *SAMPLED, "--seed", "8")


def test_a_dead_worker_costs_no_file_but_one_that_always_kills_it(capfd):
    write("plugin.py", Path("plugin.py").read_text() + "print('a talkative plugin')\n")
    write("days/a.db", "Cue(555)\n")
    write("days/b.db", "Cue(666)\n")
    assert batch("days", "-j", "1") == 1
    assert "error: days/b.db: its worker died again (signal 9)" in capfd.readouterr().err
    assert results() == {f"{name}.result": inferred(f"days/{name}.db") for name in "ac"}


@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_stopped_run_leaves_no_worker_and_keeps_what_was_finished(stop, status, capsys, in_process):
    write("days/b.db", "Cue(777)\n")
    command = [sys.executable, "-m", "pylomrf", "batch", "days", *MODEL, "-r", "out", "-j", "1"]
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a suite run with & would pass on SIG_IGN
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heeding) as process:
        worker = waiting_worker()
        process.send_signal(getattr(signal, stop))
        said = process.communicate(timeout=30)[1]
    assert process.returncode == status
    assert "Traceback" not in said
    assert stop == "SIGKILL" or "Stopped with 1 of 3 results finished" in said
    until(lambda: has_ended(worker))
    assert list(results()) == ["a.result"]
    assert batch("days") == 0
    assert "2 solved, 1 up to date" in capsys.readouterr().err


def loopback_cluster(workers):
    http = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # a scheduler always serves its status
    return LocalCluster(
        host="127.0.0.1", n_workers=workers, threads_per_worker=2, dashboard_address=None, scheduler_kwargs=http
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers stand in an empty folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))
        with loopback_cluster(workers=2) as started:
            yield started


def test_a_cluster_without_our_files_gives_every_result_though_a_worker_is_killed(cluster):
    for number in range(12):
        write(f"many/{number}.db", f"Cue({777 if number == 5 else number})\n")
    write("../waiting", "")
    expected = {f"{number}.result": inferred(f"many/{number}.db", *SAMPLED) for number in range(12)}
    Path("../waiting").unlink()
    write("many/bad.db", "Cue(1)\nCue(")
    options = {"engine": "mcsat", "samples": 200, "seed": 7, "scheduler": cluster.scheduler_address}
    shared = {"query": "On", "background": "site.db", "dynamic": "plugin.py"}
    with ThreadPoolExecutor() as thread:
        running = thread.submit(pylomrf.batch, "theory.mln", "many", "out", **shared, **options)
        worker = waiting_worker()
        assert worker.pid in [nanny.pid for nanny in cluster.workers.values()]
        for file in "theory.mln", "rules.mln", "site.db", "plugin.py":
            Path(file).unlink()
        worker.kill()
        report = running.result(timeout=120)
    assert results() == expected
    assert [outcome.error.split(":")[:2] for outcome in report.failed] == [["many/bad.db", "2"]]


def test_a_lost_scheduler_is_an_error_and_no_workers_a_notice(capfd):
    with loopback_cluster(workers=0) as empty, ThreadPoolExecutor() as thread:
        running = thread.submit(batch, "days", "--scheduler", empty.scheduler_address)
        until(lambda: len(empty.scheduler.tasks) == 3)
        empty.close()
        assert running.result(timeout=120) == 1
    said = capfd.readouterr().err
    assert "Waiting for a worker" in said
    assert "error: lost the connection to the Dask scheduler" in said


def test_workers_of_another_version_are_refused(cluster, monkeypatch, capsys):
    monkeypatch.setattr(pylomrf, "__version__", "9.0")
    assert batch("days", "--scheduler", cluster.scheduler_address) == 1
    assert "install the same on all" in capsys.readouterr().err
    assert results() == {}


def test_a_scheduler_that_is_not_there_is_an_error(monkeypatch, capsys):
    monkeypatch.setattr(cluster_workers, "CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert batch("days", "--scheduler", f"127.0.0.1:{reserved.getsockname()[1]}") == 1
    assert "cannot reach a Dask scheduler at 127.0.0.1:" in capsys.readouterr().err


def test_without_dask_the_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert batch("days", "--scheduler", "unused") == 1
    assert "pylomrf[cluster]" in capsys.readouterr().err
