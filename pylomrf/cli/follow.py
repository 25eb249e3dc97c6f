"""`pylomrf detect --follow`: from a live feed of readings to probabilities."""

from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pylomrf.cli import console, live, sensing_flags
from pylomrf.cli.parser import Parser, positive_integer
from pylomrf.errors import plural
from pylomrf.evidence import Evidence
from pylomrf.formats.results import probability_text
from pylomrf.formats.tables import csv_text
from pylomrf.model import Model
from pylomrf.sensing.calibration import Calibration
from pylomrf.sensing.detection import heading
from pylomrf.sensing.following import WARM_UP, Follower
from pylomrf.streaming.lines import texts


def add_flags(parser: Parser) -> None:
    add = parser.add_argument_group("a live feed").add_argument
    add("--follow", action="store_true", help="answer each row as its time point closes; -o is appended to")
    live.add_flags(add)
    warm_up = f"with no calibration, estimate one from the first N lines; default: {WARM_UP}"
    add("--warm-up", type=positive_integer, default=WARM_UP, metavar="N", help=warm_up)


def check_flags(parser: Parser, options: Namespace) -> None:
    for name in ("plot", "engine", "samples") if options.follow else ("lag", "state", "max_jump", "warm_up"):
        if getattr(options, name) not in (parser.get_default(name), "exact"):
            flag = "-samples" if name == "samples" else f"--{name.replace('_', '-')}"
            parser.error(f"{flag} {'does not go with' if options.follow else 'needs'} --follow")


def run(
    options: Namespace, model: Model, saved: Calibration | None, background: Evidence, inputs: Sequence[str | None]
) -> None:
    settings = live.stream_options(options, options.output, filter(None, [*inputs, options.save_calibration]))
    calibration = saved or partial(sensing_flags.calibration, options=options, model=model)
    name = "<stdin>" if options.series == "-" else options.series
    with live.following(options.series) as feed:
        follower = Follower(
            model, calibration, background, sensing_flags.layout(options), options.warm_up, name, **settings
        )
        if follower.detector is None and saved is None:
            console.say(
                f"Waiting for {options.warm_up} lines to calibrate on; with --calibration, answers start at once"
            )
        if options.output in (None, "-"):
            headed = follower.detector is not None and follower.detector.has_answered
        else:
            headed = Path(options.output).exists() and Path(options.output).stat().st_size > 0
        unsaved = options.save_calibration
        for moments in follower.blocks(texts(feed.read)):
            if unsaved and follower.detector:
                console.emit(follower.detector.calibration.text(), unsaved)
                unsaved = None
            text = csv_text([time, *map(probability_text, values.values())] for time, values in moments)
            if moments and not headed:
                text, headed = heading(moments[0].probabilities) + text, True
            live.append(text, options.output)
            feed.stop_if_asked(follower.save)
    console.say("Marginals: exact" + f"; {plural(follower.skipped, 'line')} skipped" * bool(follower.skipped))
