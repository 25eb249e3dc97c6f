"""Tables with a row for each reading, whose key columns say which sensor it is from."""

import re
import unicodedata

import numpy as np
import pandas as pd

from pylomrf.arrays import Floats, Ints
from pylomrf.errors import InputError, listing
from pylomrf.sensing.cells import VALUE_NAME, Mistake, tidy
from pylomrf.sensing.sheets import MAX_COLUMNS

_PLACE = re.compile(r"(?i)(room|location|place|zone|site)([ _]?(id|name))?")
_DEVICE = re.compile(
    r"(?i)id|(sensor|device|node|channel|logger|entity|station|source|mote|serial|mac|probe|name|tag|topic)"
    r"[ _]?(id|no\.?|name|number|address)?"
)
_REMARK = re.compile(r"(?i)(status|quality|flag|note|comment|remark)s?")
_QUANTITY = re.compile(r"(?i).*(property|quantity|variable|measure|metric|parameter|field|type|kind|sensor).*")
_UNIT = re.compile(r"(?i)units?\b|unit_")


def find_keys(frame: pd.DataFrame, columns: dict[str, Floats], position: Ints) -> list[str]:
    """The key columns, or none for a table in wide format. `columns` are the numerical ones; `position` ranks times."""
    texts = [name for name in frame if name not in columns and not _UNIT.match(name) and frame[name].notna().any()]
    order = np.argsort(position, kind="stable")

    def takes_turns(name: str) -> bool:
        codes, distinct = pd.factorize(frame[name])
        whole = name not in columns or (len(columns) > 1 and not (columns[name] % 1 > 0).any())
        return (
            whole
            and 1 < len(distinct) <= len(frame) / 2
            and int(np.count_nonzero(np.diff(codes[order]))) >= len(frame) / 4
        )

    def untangles(name: str) -> bool:
        """Whether its words alternate, and readings that jump from row to row run smoothly for each word."""
        codes = pd.factorize(frame[name])[0][order]
        apart = order[np.argsort(codes, kind="stable")]
        return bool(np.count_nonzero(np.diff(codes)) > 0.9 * len(frame)) and any(
            3 * _roughness(values[apart]) < _roughness(values[order]) for values in columns.values()
        )

    named = [name for name in frame if (_PLACE.fullmatch(name) or _DEVICE.fullmatch(name)) and takes_turns(name)]
    named = named or [name for name in texts if takes_turns(name) and untangles(name)]
    varied = [name for name in texts if not _REMARK.fullmatch(name) and 1 < frame[name].nunique() < len(frame)]
    keys = list(dict.fromkeys([*named, *varied]))
    values = [name for name in columns if name not in named]
    if len(values) == 1 and VALUE_NAME.fullmatch(values[0]):
        return keys or [name for name in texts if _QUANTITY.fullmatch(name)][-1:] or texts[-1:]
    repeats = len(frame) - int(position.max()) - 1
    if (
        keys
        and repeats > len(frame) / 4
        and frame[keys].set_index(position).reset_index().duplicated().sum() < repeats / 2
    ):
        return keys
    return named


def earliest_rows(frame: pd.DataFrame, keys: list[str], position: Ints, mistake: Mistake) -> Ints:
    """For each row, the first with its sensor and its time. A sensor must keep to one unit."""
    sensors = (
        pd.DataFrame({name: _labels(frame[name]) for name in keys}).groupby(keys, observed=True).ngroup().to_numpy()
    )
    for name in filter(_UNIT.match, frame):
        units = pd.Series(_labels(frame[name]))
        units = units.where(units != "")
        usual = units.groupby(sensors).transform("first")
        if (other := (units.notna() & (units != usual)).to_numpy()).any():
            row = int(other.argmax())
            problem = f"this reading is in {units[row]}, but an earlier one of its sensor is in {usual[row]}"
            raise mistake(row, f"{problem}; convert it, or keep them apart with --keys {','.join([*keys, name])}")
    _, first, group = np.unique(sensors * len(frame) + position, return_index=True, return_inverse=True)
    return first[group]


def widened(keys: pd.DataFrame, columns: dict[str, Floats], position: Ints) -> dict[str, Floats]:
    """A column for each sensor, named by its device and quantity, and `@` its place if a key gives one."""
    names = sorted(keys, key=lambda name: (bool(_QUANTITY.fullmatch(name)), name.casefold()))
    labels = pd.DataFrame({name: _labels(keys[name]) for name in names})
    groups = labels.groupby(names, observed=True).indices
    values = [name for name in columns if VALUE_NAME.fullmatch(name)] or list(columns)
    if len(groups) * len(values) > MAX_COLUMNS:
        raise InputError(f"{listing(keys)} name more than {MAX_COLUMNS:,} sensors; choose other columns with --keys")
    wide: dict[str, Floats] = {}
    length = int(position.max()) + 1
    for key, rows in sorted(groups.items()):
        parts = dict(zip(names, key if isinstance(key, tuple) else [key], strict=True))
        place = " ".join(parts.pop(name) for name in names if _PLACE.fullmatch(name))
        for name in values:
            words = [*parts.values(), *([] if parts and VALUE_NAME.fullmatch(name) else [name])]
            known = rows[np.isfinite(columns[name][rows])]
            if len(known):
                sums, counts = (
                    np.bincount(position[known], weights, length) for weights in (columns[name][known], None)
                )
                wide[" ".join(words) + f"@{place}" * bool(place)] = sums / np.where(counts, counts, np.nan)
    return wide


def _roughness(values: Floats) -> float:
    return float(np.nansum(np.abs(np.diff(values))))


def _labels(column: pd.Series) -> pd.Categorical:
    """The cells as text, with one spelling for those that differ only in case, spacing or a full stop."""
    codes, distinct = pd.factorize(column)
    texts = [tidy(int(cell) if isinstance(cell, float) and cell % 1 == 0 else cell) for cell in distinct.tolist()]
    counts = np.bincount(codes[codes >= 0])
    plain = [unicodedata.normalize("NFKC", text).casefold().rstrip(".") for text in texts]
    usual = {plain[code]: texts[code] for code in np.argsort(counts, kind="stable")}
    return pd.Categorical([*(usual[text] for text in plain), ""])[codes]
