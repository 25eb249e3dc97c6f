"""Piecewise Aggregate Approximation and Symbolic Aggregate Approximation (Lin et al. 2003)."""

from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from pylomrf.arrays import Floats, Ints


def paa(values: ArrayLike, segments: int) -> Floats:
    """The means of equal segments of the last axis. A value on a border is shared between two segments."""
    array = np.asarray(values, dtype=float)
    length = array.shape[-1]
    return (_shares(length, segments) @ array.reshape(-1, length).T).T.reshape(*array.shape[:-1], segments)


@lru_cache(maxsize=4)
def _shares(length: int, segments: int) -> sparse.csr_array:
    """Each value's share in each segment. A dense product would start BLAS threads, which cost more than they save."""
    covered = np.clip(np.linspace(0, length, segments + 1) - np.arange(length)[:, None], 0, 1)
    return sparse.csr_array(np.diff(covered).T * segments / length)


def sax(values: ArrayLike, segments: int, alphabet: int) -> Ints:
    """The word of each row: z-normalised, averaged into segments, and spelt with letters from 0 up."""
    array = np.asarray(values, dtype=float)
    spread = array.std(axis=-1, keepdims=True)
    scores = (array - array.mean(axis=-1, keepdims=True)) / np.where(spread > 0, spread, 1)
    breakpoints = [NormalDist().inv_cdf(letter / alphabet) for letter in range(1, alphabet)]
    # Rounding keeps a mean that lies on a breakpoint from changing its letter with the sensor's offset.
    return np.searchsorted(breakpoints, paa(scores, segments).round(6), side="right")


def letter_heights(alphabet: int) -> Floats:
    """The z-score in the middle of each letter's band."""
    return np.array([NormalDist().inv_cdf((letter + 0.5) / alphabet) for letter in range(alphabet)])
