"""Picks the verb, and turns errors into messages and exit codes."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple, NoReturn

from pylomrf import __version__
from pylomrf.cli import console
from pylomrf.errors import PylomrfError, suggestion

INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


class Verb(NamedTuple):
    """The module pylomrf.cli.NAME has `run(arguments)`, which may return an exit code."""

    job: str
    summary: str
    error_status: int = 1


VERBS = {
    "infer": Verb("Inference", "marginal probabilities, or the most probable world"),
    "explain": Verb("Inference", "the formulas and facts behind one answer"),
    "stream": Verb("Inference", "follow a live feed of facts"),
    "batch": Verb("Inference", "one theory over many evidence files"),
    "check": Verb("Checking", "report on a model without solving it, and find slips"),
    "compare": Verb("Checking", "how far two results are apart", error_status=2),
    "diff": Verb("Checking", "the clauses in which theories differ"),
    "compile": Verb("Formats", "complete a theory's rules, or write its clauses"),
    "export": Verb("Formats", "write the ground network for other solvers"),
    "convert": Verb("Formats", "between MLN dialects, and to and from CSV and JSON"),
    "wlearn": Verb("Learning", "learn a theory's weights from labelled evidence"),
    "fit": Verb("Learning", "from a labelled series to readable rules with learned weights"),
    "shapeoids": Verb("Sensing", "turn sensor readings into evidence"),
    "detect": Verb("Sensing", "from sensor readings to probabilities, in one step"),
    "evaluate": Verb("Sensing", "score a result against the truth"),
    "reproduce": Verb("Sensing", "run the paper's experiment on a reconstruction"),
}
NOT_AVAILABLE = {"slearn": "LoMRF's structure learning", "supervision": "LoMRF's completion of labels"}


def program() -> NoReturn:
    _process(sys.argv[1:])


def infer_program() -> NoReturn:
    _process(["infer", *sys.argv[1:]])


def _process(arguments: Sequence[str]) -> NoReturn:
    # Starting BLAS threads and collecting garbage during imports take a quarter of a typical run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(500_000, 20, 20)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))  # so that drafts are cleared away
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as in files, whatever the locale
    status = main(arguments)
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    name, *rest = arguments or ["help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    try:
        with console.reporting():
            return _dispatch(name, rest)
    except SystemExit as stop:  # argparse has printed the help, or a usage error
        return int(stop.code or 0)
    except PylomrfError as error:
        console.error(str(error))
    except MemoryError:
        console.error("out of memory; use smaller domains or less evidence at a time")
    except KeyboardInterrupt:
        console.error("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        console.abandon_output()
        return PIPE_CLOSED
    except OSError as error:
        console.error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return VERBS[name].error_status if name in VERBS else 1


def _dispatch(name: str, arguments: Sequence[str]) -> int:
    if name in VERBS:
        return import_module(f"pylomrf.cli.{name}").run(arguments) or 0
    if name in ("-h", "--help", "help"):
        console.emit(_overview() + "\n")
        return 0
    if name in ("-v", "--version"):
        console.emit(f"pylomrf {__version__}\n")
        return 0
    if name in NOT_AVAILABLE:
        console.error(f"{name} ({NOT_AVAILABLE[name]}) is not available in pylomrf")
    else:
        console.error(f"there is no command {name}{suggestion(name, VERBS) or '; see pylomrf --help'}")
    return 2


def _overview() -> str:
    lines = ["usage: pylomrf COMMAND [flags]", "", "Markov Logic Networks in LoMRF's file formats."]
    for job in dict.fromkeys(verb.job for verb in VERBS.values()):
        lines += ["", f"{job}:", *(f"  {name:<12}{verb.summary}" for name, verb in VERBS.items() if verb.job == job)]
    return "\n".join([*lines, "", "`pylomrf COMMAND --help` lists a command's flags. `lomrf` is the same program."])
