"""Workers on this machine.

They are plain subprocesses. With multiprocessing, one death would break the whole pool, and a caller's script would
either need a __main__ guard or be forked with its threads.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress

from pylomrf.batching.job import Reply, WorkerLostError
from pylomrf.errors import Source


class LocalWorkers:
    """Each call of `answer` takes an idle process or starts one, so a run with nothing to do starts none."""

    def __init__(self, count: int):
        self._count, self._closed, self._lock = count, False, threading.Lock()
        self._all: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []

    def capacity(self) -> int:
        return self._count

    def answer(self, packed: bytes, source: Source) -> Reply:
        process = self._take()
        assert process.stdin and process.stdout
        try:
            pickle.dump((packed, source), process.stdin)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            with self._lock:
                self._all.remove(process)
            status = _end(process)
            raise WorkerLostError(f"signal {-status}" if status < 0 else f"exit status {status}") from None
        with self._lock:
            self._idle.append(process)
        return reply

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._all:
                process.kill()
            while self._idle:
                _end(self._idle.pop())

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise WorkerLostError("the run was stopped")
            if self._idle:
                return self._idle.pop()
            environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
            command, pipe = [sys.executable, "-P", "-m", "pylomrf.batching.worker"], subprocess.PIPE
            # In a session of its own, a worker gets no Ctrl-C while it starts up.
            self._all.append(
                subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment, start_new_session=True)
            )
            return self._all[-1]


def _end(process: subprocess.Popen[bytes]) -> int:
    """Close the pipes, and return the exit status."""
    with suppress(OSError), process:  # closing flushes what a dead worker did not read
        process.kill()
    return process.wait()
