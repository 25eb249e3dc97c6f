from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pylomrf.errors import InputError
from pylomrf.sensing.calibration import calibrate
from pylomrf.sensing.events import extract
from pylomrf.sensing.sax import paa, sax
from pylomrf.sensing.scores import runs
from pylomrf.sensing.shapeoids import Pattern, Shape, binary_shapes, numerical_shapes, onsets

WINDOW = Pattern().window
CHANGES = (Shape.UPWARD_ANGLE, Shape.DOWNWARD_ANGLE, Shape.UPWARD_HORN, Shape.DOWNWARD_HORN)


def planted(random, count=12):
    """A noisy signal, and each shape in it with its start and stop."""
    pieces, plants, level = [], [], 0.0
    for _ in range(count):
        pieces.append(np.full(random.integers(60, 100), level))
        shape = CHANGES[random.integers(4)]
        sign = 1 if "UPWARD" in shape.name else -1
        if "ANGLE" in shape.name:
            piece = level + sign * np.linspace(0, 1, random.integers(2, 31))
            level += sign
        else:
            peak = np.bartlett(2 * random.integers(1, 6) + 3)[1:-1]
            block, bang = np.ones(random.integers(2, 9)), np.exp(-np.arange(15) / random.uniform(1, 3))
            piece = level + sign * (peak, block, bang)[random.integers(3)]
        start = sum(map(len, pieces))
        plants.append((shape, start, start + len(piece)))
        pieces.append(piece)
    signal = np.concatenate([*pieces, np.full(60, level)])
    height = 10 ** random.uniform(-3, 3)
    return height * (signal + random.normal(0, 0.1, len(signal)) + random.uniform(-1000, 1000)), plants


def recovery(seed):
    """Precision and recall for each shape. A plant is matched by one run of its shape that starts within a window."""
    random = np.random.default_rng(seed)
    right, reported, recalled, wanted = Counter(), Counter(), Counter(), Counter()
    for _ in range(60):
        values, plants = planted(random)
        shapes = extract(values).shapes[0]
        for shape in CHANGES:
            spans = [(start, stop + WINDOW) for kind, start, stop in plants if kind == shape]
            starts = [start for start, _ in runs(shapes == shape)]
            reported[shape] += len(starts)
            wanted[shape] += len(spans)
            right[shape] = recalled[shape] = right[shape] + sum(any(a <= t < b for t in starts) for a, b in spans)
        quiet, changing = np.arange(len(values)) >= WINDOW, np.zeros(len(values), dtype=bool)
        for _, start, stop in plants:
            quiet[start : stop + WINDOW] = False
            changing[start + WINDOW // 2 : stop + WINDOW // 2] = True
        flat = shapes == Shape.FLAT
        reported[Shape.FLAT] += flat.sum()
        right[Shape.FLAT] += (flat & ~changing).sum()
        wanted[Shape.FLAT] += quiet.sum()
        recalled[Shape.FLAT] += (flat & quiet).sum()
    return {shape.name: (right[shape] / reported[shape], recalled[shape] / wanted[shape]) for shape in wanted}


@pytest.mark.parametrize("seed", range(3))
def test_planted_shapes_are_recovered(seed):
    scores = recovery(seed)
    assert len(scores) == 5
    assert min(map(min, scores.values())) >= 0.95, scores


@pytest.mark.parametrize("seed", range(5))
def test_planted_hops_are_recovered_in_noise(seed):
    random = np.random.default_rng(seed)
    levels = np.cumsum(random.random(3000) < 0.02) % 2
    values = 10 ** random.uniform(-3, 3) * (levels + random.normal(0, 0.1, 3000) + random.uniform(-50, 50))
    shapes = extract({"switch": values}, sensors={"switch": ":binary"}).shapes[0]
    assert np.flatnonzero(shapes == Shape.UPWARD_HOP).tolist() == (np.flatnonzero(np.diff(levels) > 0) + 1).tolist()
    assert np.flatnonzero(shapes == Shape.DOWNWARD_HOP).tolist() == (np.flatnonzero(np.diff(levels) < 0) + 1).tolist()


def test_a_change_follows_a_flat_as_the_papers_rules_expect():
    values, plants = planted(np.random.default_rng(7), 100)
    shapes = numerical_shapes(values)
    firsts = [start + np.argmax(shapes[start:] == shape) for shape, start, _ in plants]
    assert np.mean(shapes[np.array(firsts) - 1] == Shape.FLAT) >= 0.95


@pytest.mark.parametrize("seed", range(10))
def test_a_fall_that_fades_into_the_noise_is_one_angle(seed):
    cooling = 3 * np.exp(-np.maximum(np.arange(300) - 100, 0) / 15)
    shapes = numerical_shapes(cooling + np.random.default_rng(seed).normal(0, 0.04, 300))
    assert len(runs(shapes > Shape.FLAT)) == 1


@pytest.mark.parametrize("peak", [[1, 1], np.exp(-np.arange(20) / 3)], ids=["faint", "with a tail"])
def test_a_horn_is_one_event(peak):
    values = np.r_[np.zeros(100), peak, np.zeros(100)]
    found = map(onsets, map(numerical_shapes, values + np.random.default_rng(0).normal(0, 0.1, (100, len(values)))))
    assert sum(shapes[shapes > 0].tolist() == [Shape.FLAT, Shape.UPWARD_HORN] for shapes in found) >= 95


def test_a_gap_ends_a_horn():
    shapes = numerical_shapes(np.r_[np.zeros(40), 1, 1, np.zeros(7), np.nan, np.zeros(30)], floor=0.1)
    assert shapes[48] == Shape.UPWARD_HORN and not shapes[49:69].any()


def test_level_events_follow_the_calibration_and_not_the_new_readings():
    calibration = calibrate({"x": np.arange(91.0), "door": np.arange(91) % 2}, levels=2)
    assert [sensor.levels for sensor in calibration.sensors] == [(30, 60), (0.5,)]
    events = extract({"x": [10, 30, 45, np.nan, *[100] * 20], "door": [1] + [0] * 23}, calibration)
    found = {name: points[points < 5].tolist() for name, points in events.occurrences()}
    assert [found[f"Level{band}_X"] for band in range(3)] == [[0, 1], [2], [4]]
    assert [found[name] for name in ("Above1_X", "Below2_X", "Above1_Door")] == [[2, 4], [0, 1, 2], [0]]


def test_paa_and_sax():
    assert paa([1, 3, 5, 7], 2).tolist() == [2, 6]
    assert paa([0, 3, 6], 2) == pytest.approx([1, 5])
    assert sax(np.arange(8), 4, 4).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("noise", [0, 0.02, 0.3])
def test_noise_and_rounding_are_flat(noise):
    values = (20.04 + np.random.default_rng(0).normal(0, noise, 1000)).round(1)
    assert (numerical_shapes(values)[WINDOW - 1 :] == Shape.FLAT).all()


def test_binary_shapes():
    names = [Shape(code).name for code in binary_shapes([0, 0, 1, np.nan, 1, 0])]
    assert names == ["NONE", "FLAT", "UPWARD_HOP", "NONE", "NONE", "DOWNWARD_HOP"]


@pytest.mark.filterwarnings("ignore:no shape")
def test_later_readings_change_no_event_and_a_trailing_window_is_enough():
    values, _ = planted(np.random.default_rng(1))
    frame = pd.DataFrame({"time": np.arange(len(values)), "x": values})
    calibration = calibrate(frame)
    whole = extract(frame, calibration).shapes[0]
    for stop in range(Pattern().history, len(values), 17):
        assert extract(frame[:stop], calibration).shapes[0].tolist() == whole[:stop].tolist()
        assert extract(frame[stop - Pattern().history : stop], calibration).shapes[0][-1] == whole[stop - 1]


def test_a_gap_yields_no_shape():
    times = np.r_[0:50, 80:130]
    shapes = extract({"time": times, "x": np.where(times < 50, 10.5, 30.5)}).shapes[0]
    assert np.flatnonzero(shapes).tolist() == [*range(19, 50), *range(99, 130)]
    assert shapes.max() == Shape.FLAT


def test_a_contact_that_reports_only_changes_still_hops():
    contact = np.full(100, np.nan)
    contact[[0, 30, 70]] = 0, 1, 0
    table = extract({"x": np.full(100, 20.5), "door": contact}).frame()
    hops = table[table.event.str.contains("Hop")]
    assert list(zip(hops.point, hops.event, strict=True)) == [(30, "UpwardHop_Door"), (70, "DownwardHop_Door")]


def test_column_names_become_distinct_plain_types():
    names = ["Temp, °C", "temperature", "x)\nHoldsAt(F, 1", "温度", "=1+1"]
    types = [sensor.type for sensor in calibrate({name: np.arange(30.0) for name in names}).sensors]
    assert types == ["Temp", "Temp2", "XHoldsAt", "Sensor", "Sensor11"]


@pytest.mark.parametrize(
    "settings", [{"window": 3}, {"segments": 30}, {"alphabet": 1}, {"floor": -1}, {"sensors": {"x": "A)"}}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError):
        calibrate({"x": np.arange(50.0)}, **settings)


@pytest.mark.parametrize(
    ("name", "values", "binary"),
    [
        ("switch", [0, 3.3], True),
        ("switch", [5, 12] * 3, True),
        ("gauge", [20, 21] * 3, False),
        ("gauge", [0, 1, 2], False),
        ("temperature", [0, 1], False),
    ],
)
def test_binary_sensors_are_recognised(name, values, binary):
    assert calibrate({name: values}).sensors[0].binary == binary


def test_a_log_of_changes_alone_loses_no_hop():
    times = [0, 50, 53, 200, 1000, 1010]
    table = extract({"time": times, "door": [0, 1] * 3}).frame()
    assert table.time[table.event.str.contains("Hop")].tolist() == pytest.approx(times[1:], abs=1.5)


def test_a_sensor_without_a_schedule_has_shapes_but_not_across_an_outage():
    times = np.cumsum(np.random.default_rng(0).exponential(60, 2000))
    times[1000:] += 50_000
    events = extract({"time": times, "x": np.full(2000, 20.5)})
    outage = (events.times > times[999] + 600) & (events.times < times[1000])
    assert not events.shapes[0][outage].any() and events.shapes[0][~outage].mean() > 0.8


def test_short_gaps_can_be_bridged():
    readings = {"time": np.r_[0:50, 52:100, 103:150], "x": np.full(145, 20.5)}
    assert np.flatnonzero(np.isnan(extract(readings, max_gap=3).values[0])).tolist() == [102]


def test_a_name_can_give_the_type_and_the_location():
    names = ["TEMP_C@living room (°C)", "co2_ppm@客厅", "Conductivity (uS @ 25 C)", "HUMIDITYRATIO"]
    sensors = calibrate({name: np.arange(30.0) for name in names}, types=["HumidityRatio"]).sensors
    assert [f"{sensor.type}@{sensor.location}" for sensor in sensors] == [
        "Temp@LivingRoom",
        "CO2@U5ba2U5385",
        "Conductivity@LocationA",
        "HumidityRatio@LocationA",
    ]
