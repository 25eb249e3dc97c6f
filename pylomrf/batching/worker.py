"""The program of a local worker: pickled requests on standard input, pickled replies on standard output."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from typing import Any


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when to stop
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a plugin prints must not mix with the replies
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    gc.set_threshold(500_000, 20, 20)  # rare during a file, and once after it
    from pylomrf.batching.job import answer

    gc.freeze()
    while True:
        reply = answer(*requests.get())
        sys.stdout.flush()
        pickle.dump(reply, replies)
        replies.flush()
        gc.collect()


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """Pass on requests. The input ends when the parent does, even if it was killed, and so does this process."""
    try:
        with os.fdopen(os.dup(0), "rb") as stream:
            while True:
                requests.put(pickle.load(stream))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()
