"""What all figures share: their colours, and how they are saved."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from pylomrf.errors import InputError
from pylomrf.files import StrPath, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")  # Okabe and Ito's, for any eyesight
# Without these a figure would carry the time at which it was made.
_FORMATS: dict[str, dict[str, None]] = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}


def picture_format(path: StrPath) -> str:
    if (kind := Path(path).suffix[1:].lower()) not in _FORMATS:
        raise InputError(f"cannot draw {path}: its name must end in .png, .pdf or .svg")
    return kind


def save_figure(figure: Figure, path: StrPath, dpi: int = 150) -> None:
    from matplotlib import rc_context

    kind = picture_format(path)
    with replacing(path, binary=True) as stream, rc_context({"svg.hashsalt": "pylomrf", "pdf.fonttype": 42}):
        figure.savefig(stream, format=kind, dpi=dpi, metadata=_FORMATS[kind])
