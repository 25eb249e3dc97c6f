"""argparse with LoMRF's habits: one-dash words, no abbreviations, and values in any letter case."""

import argparse
import math
import re
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar

from pylomrf import __version__
from pylomrf.cli import console
from pylomrf.errors import suggestion

Number = TypeVar("Number", int, float)


class Parser(argparse.ArgumentParser):
    def __init__(self, verb: str, description: str, example: str):
        super().__init__(
            prog=f"pylomrf {verb}",
            usage="%(prog)s [flags]",
            description=description,
            epilog=f"example:\n  {example}",
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self.add_argument("-v", "--version", action="version", version=f"pylomrf {__version__}")

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        """Parse the arguments. With none at all, show the help, as LoMRF does."""
        flags = self._option_string_actions
        for word in arguments:
            if word == "--":
                break
            # argparse would read -infrType as -i nfrType.
            if re.match(r"--?[A-Za-z]", word) and (flag := word.partition("=")[0]) not in flags:
                self.error(f"there is no flag {flag}{suggestion(flag, flags)}")
        if not arguments:
            self.print_help()
            self.exit(2)
        return self.parse_intermixed_args(arguments)

    def print_help(self, file: object = None) -> None:
        console.emit(self.format_help())

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\nSee {self.prog} --help.\n")


def keyword(*choices: str) -> Callable[[str], str]:
    def convert(text: str) -> str:
        for choice in choices:
            if text.casefold() == choice.casefold():
                return choice
        raise argparse.ArgumentTypeError(f"{text} is not one of {', '.join(choices)}{suggestion(text, choices)}")

    return convert


def boolean(text: str) -> bool:
    return keyword("true", "false", "yes", "no", "1", "0")(text) in ("true", "yes", "1")


def number(kind: Callable[[str], Number], wanted: str, fits: Callable[[Number], bool]) -> Callable[[str], Number]:
    def convert(text: str) -> Number:
        try:
            if abs(value := kind(text)) < 2**63 and not math.isnan(value) and fits(value):
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"needs {wanted}, not {text}")

    return convert


positive_integer = number(int, "a positive whole number", lambda value: value > 0)
whole_number = number(int, "a whole number that is not negative", lambda value: value >= 0)
positive_number = number(float, "a positive number", lambda value: value > 0)
non_negative_number = number(float, "a number that is not negative", lambda value: value >= 0)
probability = number(float, "a number from 0 to 1", lambda value: 0 <= value <= 1)
fraction = number(float, "a number between 0 and 1", lambda value: 0 < value < 1)


def paths(text: str) -> list[str]:
    """A list of files separated by commas."""
    return [path.strip() for path in text.split(",") if path.strip()]
