"""A sensor's type and location, from its column's name. Only letters and digits ever reach a theory."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from pylomrf.errors import InputError
from pylomrf.formats.lexical import constant_advice, is_constant

TYPE_SPELLINGS = {
    "Temp": "temp|temperature|airtemp|airtemperature|celsius|fahrenheit",
    "Humidity": "humidity|hum|rh|relativehumidity|relhumidity",
    "Pressure": "pressure|airpressure",
    "AirQuality": "airquality|iaq",
    "Mic": "mic|microphone|sound|soundlevel|noise",
    "CO2": "co2",
}
ALWAYS_NUMERICAL = ("Temp", "Humidity", "Pressure", "AirQuality", "CO2")

_UNIT = "(?:(?:deg)?[cf]|celsius|pct|percent|[hk]?pa|mbar|ppm|dba?)?"
_ROLE = re.compile(r"([A-Za-z][A-Za-z0-9]*)?(?:@([^:]+))?(?::(binary|numerical))?")


class Role(NamedTuple):
    type: str
    location: str
    kind: str | None  # binary or numerical, if the user said which


def sensor_roles(
    columns: list[str], given: Mapping[str, str], location: str, types: Mapping[str, str]
) -> dict[str, Role]:
    """No two columns share both type and location. `types` has the theory's spellings, by their lower case."""
    roles: dict[str, Role] = {}
    owners: dict[tuple[str, str], str] = {}
    for column in sorted(columns, key=lambda name: (name not in given, name.casefold())):
        if not (match := _ROLE.fullmatch(given.get(column, ""))):
            wanted = "TYPE[@LOCATION][:binary|:numerical], where the type is a letter and then letters and digits"
            raise InputError(f"{given[column]!r} does not describe a sensor; write {wanted}")
        # An @ inside brackets belongs to a unit, as in Conductivity (uS @ 25 C).
        named = re.fullmatch(r"([^@]*)@([^@)\]]+?)\s*([(\[].*)?", column)
        quantity, where = (named[1], _place_name(named[2])) if named else (column, location)
        kind = match[1][0].upper() + match[1][1:] if match[1] else _type_name(quantity, types)
        kind = base = types.get(kind.casefold(), kind)
        if not is_constant(place := match[2] or where):
            raise InputError(f"the location {constant_advice(place)}")
        count = 1
        while other := owners.get((kind, place)):
            if match[1]:
                raise InputError(f"{other} and {column} are both {kind}@{place}; give each its own location")
            if kind in types.values() and other not in given and f"{base}2" not in types.values():
                advice = f"choose with --sensor COLUMN={kind}, or leave one out with --ignore"
                raise InputError(f"the rules need one {kind}@{place}, and {other} and {column} both fit; {advice}")
            count += 1
            kind = f"{base}{count}"
        owners[kind, place], roles[column] = column, Role(kind, place, match[3])
    return roles


def _type_name(column: str, types: Mapping[str, str]) -> str:
    name = _joined_words(re.split(r"[,(\[]|__", column)[0]) or _joined_words(column)
    usual = (kind for kind, spellings in TYPE_SPELLINGS.items() if re.fullmatch(f"(?i)(?:{spellings}){_UNIT}", name))
    return types.get(name.casefold()) or next(usual, name if name[:1].isalpha() else f"Sensor{name}")


def _place_name(text: str) -> str:
    """Places in other scripts are told apart by their code points."""
    name = _joined_words("".join(c if _ascii(c) or not c.isalnum() else f" u{ord(c):x} " for c in text))
    return name if name[:1].isalpha() else f"Location{name}"


def _joined_words(text: str) -> str:
    words = re.findall(r"[A-Za-z0-9]+", _ascii(text))
    cased = (word.capitalize() if word.isupper() else word[0].upper() + word[1:] for word in words)
    return "".join("CO2" if word == "Co2" else word for word in cased)[:60]


def _ascii(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
