"""What users stored keeps opening. The files under stored/N were written in format version N, and never change."""

import shutil
from pathlib import Path

import pytest

import pylomrf

STORED = Path(__file__).parent / "stored"


def test_a_fitted_theory_with_its_calibration():
    probabilities = pylomrf.detect(STORED / "1/fitted.mln", STORED / "1/readings.csv").frame()["Contact"]
    assert list(probabilities.iloc[[28, 70, 118, 198]]) == pytest.approx([0.139636, 0.802285, 0.891882, 0.032631], 1e-4)


def test_the_state_of_a_stream(tmp_path):
    state = shutil.copy(STORED / "1/stream.state", tmp_path)
    stream = pylomrf.Stream(pylomrf.Model.load(STORED / "1/greenhouse.mln"), query="HoldsAt", state=state)
    assert stream.close(10)[-1].probabilities == pytest.approx({"HoldsAt(Wet,10)": 0.9820948})
