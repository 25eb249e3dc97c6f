"""Columns of a logger's table as numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats
from pylomrf.errors import InputError, plural, warn

Mistake = Callable[[int, str], InputError]  # the error for a row of the table

NUMBER = re.compile(
    r"([-+]?(?:[0-9][0-9.,' ]*+|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?) ?((?:[%°℃℉]|[^\W\d_])(?:[%/() ]|[^\W\d_]){0,7}[23]?)?"
)
VALUE_NAME = re.compile(r"(?i)(_|sensor[ _]?|measured[ _]?)?(value|val|reading|state|wert|payload)")
MISSING = {"", "-", "--", "---", "–", "—", "?", "na", "n/a", "nan", "null", "none", "#n/a", "unknown", "unavailable"}  # noqa: RUF001
MISSING |= {"inf", "-inf", "+inf", "#div/0!", "#value!", "#num!", "#ref!", "#null!"}
STATES = dict.fromkeys(["true", "on", "yes", "y", "open", "opened", "high", "occupied", "detected"], 1.0)
STATES |= dict.fromkeys(["false", "off", "no", "n", "closed", "shut", "low", "vacant", "unoccupied", "clear"], 0.0)
FILLERS = (-999, -999.9, -999.99, -9999, -9999.9, -99999)  # what loggers write when a sensor fails

_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+") for mark in ",."}


def tidy(cell: Any) -> str:
    return " ".join(str(cell).split()).replace("\u2212", "-").lstrip("'")


def decimal_mark(cells: list[str]) -> str | None:
    """The decimal mark that these cells prove, if any: 1,5 does and 1,500 does not."""
    votes = dict.fromkeys(".,", 0)
    for match in filter(None, map(NUMBER.fullmatch, cells)):
        digits = match[1].strip()
        if (marks := re.findall("[.,]", digits)) and not _GROUPED[marks[-1]].fullmatch(digits):
            votes[marks[-1]] += marks.count(marks[-1]) == 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def readings(column: pd.Series, decimal: str | None, missing: Sequence[str], mistake: Mistake) -> Floats | None:
    """A sensor's numbers, without the codes that stand for a failed reading."""
    values = numbers(column, decimal, mistake, missing)
    if values is None:
        return None
    codes = [float(code) for code in missing if re.fullmatch(r"[-+]?\d+(\.\d*)?", code)]
    values[np.isin(values, codes)] = np.nan
    if (filled := np.isin(values, FILLERS)).any() and not (values[~filled] < -500).any():
        warn(f"{values[filled][0]:g} in {column.name} is taken for a missing reading, in {plural(filled.sum(), 'row')}")
        values[filled] = np.nan
    return values


def numbers(column: pd.Series, decimal: str | None, mistake: Mistake, missing: Sequence[str] = ()) -> Floats | None:
    """The numbers, with NaN where one is missing; or None for a column of text."""
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)
    codes, distinct = pd.factorize(column)
    cells = [tidy(cell) for cell in distinct.tolist()]
    absent = MISSING | {tidy(code).casefold() for code in missing}
    matches = [None if cell.casefold() in absent else NUMBER.fullmatch(cell) for cell in cells]
    decimal = decimal_mark(cells) or decimal
    units = Counter(match[2].casefold() for match in matches if match and match[2])
    unit = None if VALUE_NAME.fullmatch(str(column.name)) else max(units, key=units.__getitem__, default=None)
    values, wrong = np.full(len(cells) + 1, np.nan), np.zeros(len(cells) + 1, dtype=bool)
    for index, (cell, match) in enumerate(zip(cells, matches, strict=True)):
        if match and (not unit or not match[2] or (match[2].casefold() == unit and units[unit] > units.total() / 2)):
            digits = re.sub("[' ]", "", match[1])
            if decimal is None and digits.count(",") == 1 and _GROUPED[","].fullmatch(digits):
                advice = "its comma could mark decimals or thousands; say which with --decimal comma or --decimal point"
                raise mistake(int(np.argmax(codes == index)), f"cannot read {cell} in {column.name}: {advice}")
            values[index] = _number(digits, decimal or ".")
            wrong[index] = np.isnan(values[index])
        elif cell.casefold() not in absent:
            values[index] = STATES.get(cell.casefold(), np.nan)
            wrong[index] = np.isnan(values[index])
    values[np.isinf(values)] = np.nan
    # Notes and ratings use words for states too, so a column without numbers must keep closer to them.
    if wrong[codes].sum() * (1 if any(matches) else 10) > np.isfinite(values[codes]).sum():
        return None
    if wrong.any():
        row = int(np.argmax(wrong[codes]))
        kind = f"a number in {unit}, like the others" if unit and matches[codes[row]] else "a number"
        advice = "correct it, name it with --missing, or leave the column out with --ignore"
        raise mistake(row, f"{cells[codes[row]][:60]!r} in {column.name} is not {kind}; {advice}")
    return values[codes]


def _number(digits: str, decimal: str) -> float:
    grouping = "." if decimal == "," else ","
    if digits.count(decimal) > 1 and _GROUPED[decimal].fullmatch(digits):
        digits = digits.replace(decimal, "")
    elif _GROUPED[grouping].fullmatch(digits.partition(decimal)[0]):
        digits = digits.replace(grouping, "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        return np.nan
