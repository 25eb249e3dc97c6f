"""The flags of the verbs that read sensor series, and what they ask for."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pylomrf.cli import console
from pylomrf.cli.parser import Parser, keyword, non_negative_number, positive_integer, whole_number
from pylomrf.errors import InputError
from pylomrf.figures import picture_format
from pylomrf.files import check_output
from pylomrf.model import Model
from pylomrf.sensing import stamps
from pylomrf.sensing.calibration import DEFAULT_LOCATION, Calibration, calibrate
from pylomrf.sensing.detection import calibration_file
from pylomrf.sensing.events import types_in
from pylomrf.sensing.series import Layout, Series, read_series

SETTINGS = ("location", "step", "max_gap", "window", "segments", "alphabet", "levels")


def duration(text: str) -> str:
    try:
        stamps.duration(text)
    except InputError as error:
        raise ArgumentTypeError(error.message) from None
    return text


def floor(text: str) -> tuple[str, float]:
    column, _, value = text.rpartition("=")
    return column, non_negative_number(value)


def add_table_flags(parser: Parser) -> None:
    add = parser.add_argument_group("reading the table (worked out from the file unless given)").add_argument
    add("--time", metavar="COLUMN", help="the column of time stamps")
    add("--date-order", type=keyword("dmy", "mdy", "ymd"), metavar="dmy|mdy|ymd", help="for dates such as 01/02/24")
    add("--decimal", type=keyword("point", "comma"), metavar="point|comma", help="for numbers such as 1,234")
    lists: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMNS"}
    add("--keys", **lists, help="in long format, the columns that say which sensor a row is from")
    add("--ignore", **lists, help="columns to leave out, separated by commas")
    add("--missing", action="append", default=[], metavar="CELL", help="a code for no reading, such as ERR or -127")
    add("--timezone", metavar="ZONE", help="of local times that cross a clock change, such as Europe/Berlin")
    add("--step", type=duration, metavar="TIME", help="between time points, such as 30s, 5min or 1h")


def add_shape_flags(parser: Parser) -> None:
    add = parser.add_argument_group("the shapes").add_argument
    add(
        "--sensor",
        action="append",
        default=[],
        metavar="COLUMN=TYPE[@LOCATION][:binary|:numerical]",
        help="what a column measures, and where; default: the type follows the column's name",
    )
    add("--location", metavar="NAME", help=f"of the other columns; default: {DEFAULT_LOCATION}")
    add("--max-gap", type=duration, metavar="TIME", help="bridge readings this far apart; default: one interval")
    add("--window", type=positive_integer, metavar="N", help="time points in a pattern; default: 20")
    add("--segments", type=positive_integer, metavar="N", help="letters in a window's SAX word; default: 10")
    add("--alphabet", type=positive_integer, metavar="N", help="size of the SAX alphabet; default: 10")
    add("--levels", type=whole_number, metavar="N", help="cut points for level events, at each sensor's quantiles")
    add(
        "--noise-floor",
        type=floor,
        action="append",
        default=[],
        metavar="[COLUMN=]CHANGE",
        help="changes up to this size, in the sensor's unit, are flat; default: estimated for each sensor",
    )


def add_calibration_flags(parser: Parser) -> None:
    add = parser.add_argument_group("the calibration: the step, and each sensor's type and noise floor").add_argument
    add("--calibration", metavar="FILE", help="reuse this one; default: KB.mln.calibration.json, if there is one")
    add("--save-calibration", metavar="FILE", help="write the one that was used, as JSON")


def layout(options: Namespace) -> Layout:
    def names(lists: list[str]) -> tuple[str, ...]:
        return tuple(name.strip() for text in lists for name in text.split(",") if name.strip())

    decimal = {"point": ".", "comma": ","}.get(options.decimal)
    return Layout(
        options.time,
        options.date_order,
        decimal,
        names(options.keys),
        names(options.ignore),
        tuple(options.missing),
        options.timezone,
    )


def input_path(path: str) -> str:
    return "/dev/stdin" if path == "-" else path


def load_series(path: str, options: Namespace, saved: Calibration | None = None) -> Series:
    reading = replace(layout(options), usual=saved.layout if saved else None)
    return read_series(input_path(path), reading)


def saved_calibration(options: Namespace, model: Model | None) -> Calibration | None:
    """The calibration that was named, or that lies beside the theory. `options.calibration` becomes its path."""
    options.calibration = options.calibration or (model and calibration_file(model))
    if not options.calibration:
        return None
    for name in ("sensor", "noise_floor", *SETTINGS):
        if getattr(options, name):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(
                f"{options.calibration} already fixes what {flag} would set; edit that file, or drop {flag}"
            )
    saved = Calibration.load(options.calibration)
    console.say(f"Using the calibration in {options.calibration}")
    return saved


def calibration(
    series: Series, options: Namespace, exclude: Sequence[str] = (), model: Model | None = None
) -> Calibration:
    sensors = {}
    for text in options.sensor:
        column, equals, role = text.rpartition("=")
        if not equals:
            raise InputError(f"--sensor needs a column and what it measures, such as {text}=Temp@Kitchen")
        sensors[column] = role
    floors = dict(options.noise_floor)
    if "" in floors:
        floors = dict.fromkeys(series.columns, floors.pop("")) | floors
    given = {name: getattr(options, name) for name in SETTINGS}
    settings = {name: value for name, value in given.items() if value is not None}
    return calibrate(
        series, sensors=sensors, floor=floors, exclude=exclude, types=types_in(model) if model else (), **settings
    )


def check_outputs(outputs: Sequence[str | None], plot: str | None, inputs: Sequence[str | None]) -> None:
    named = [path for path in (*outputs, plot) if path and path != "-"]
    if len({Path(path).resolve() for path in named}) < len(named):
        raise InputError("two outputs have the same name")
    for path in named:
        check_output(path, map(input_path, filter(None, inputs)))
    if plot:
        picture_format(plot)
