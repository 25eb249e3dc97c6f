"""LoMRF's result files: an atom and its value on each line."""

from collections.abc import Sequence

import numpy as np

from pylomrf.arrays import Floats


def result_text(atoms: Sequence[str], values: Floats, binary: bool) -> str:
    distinct, inverse = np.unique(values.round(7), return_inverse=True)
    endings = np.array([f" {int(v) if binary else probability_text(v)}\n" for v in distinct.tolist()], dtype=object)
    pieces = np.empty((len(atoms), 2), dtype=object)
    pieces[:, 0], pieces[:, 1] = atoms, endings[inverse]
    return "".join(pieces.ravel().tolist())


def probability_text(value: float) -> str:
    """One to seven decimals, and never an exponent."""
    text = f"{value + 0.0:.7f}".rstrip("0")
    return text + "0" if text.endswith(".") else text
