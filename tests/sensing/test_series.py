import contextlib
import random

import numpy as np
import pandas as pd
import pytest

from pylomrf.errors import InputError, PylomrfWarning, Source
from pylomrf.sensing.calibration import calibrate
from pylomrf.sensing.events import extract
from pylomrf.sensing.series import Layout, as_series, parse_series


def read(text, **layout):
    return parse_series(Source("log.csv", text), Layout(**layout))


TABLES = [
    "time,co2\n2024-03-15 13:00:00,1234.5\n2024-03-15 13:01:00,7\n",
    "Office log\n\ntime;co2\n;ppm\n15.03.2024 13:01;7\n;\n15.03.2024 13:00;1.234,5\nTotal;1241,5\n",
    '"Title: x"\n"#","time","co2"\n1,03/15/24 01:00:00 PM,"1,234.5"\n2,03/15/24 01:01:00 PM,7\n',
    '"time","co2"\n"1","2024-03-15 13:00:00",1234.5\n"2",2024-03-15 13:01:00,7\n',
    "Date\tTime\tco2\n15-Mar-2024\t13:00\t1234.5 ppm\nDate\tTime\tco2\n15-Mar-2024\t13:01\t7 ppm\n",
    "time,property,value,unit\n2024-03-15T13:01,co2,7,ppm\n2024-03-15T13:00,rh,1,%\n"
    "2024-03-15T13:00,co2,1234.5,ppm\n2024-03-15T13:01,rh,1,%\n",
    "time,property,value\n2024-03-15T13:01,co2,7\n2024-03-15T13:00,rh,1\n2024-03-15T13:00,co2,1234.5\n",
    "time,co2,\n1,2024-03-15 13:00:00,1234.5,\n2,2024-03-15 13:01:00,7,\n",
    "time,co2,rh\n# exported\n1,2024-03-15 13:00:00,1234.5,\n2,2024-03-15 13:01:00,7,\n3,,,\n",
    "time,co2\n45366.5416666667,1234.5\n45366.5423611111,7\n",
    "time,co2\n1,45366.5416666667,1234.5\n2,45366.5423611111,7\n",
    'A 5" duct\n"time\n(local)",co2,"a ""long""\nnote"\n2024-03-15 13:00,1234.5,\n2024-03-15 13:01,7,\n',
    '"TOA5","Hut","CR1000","1","Table1"\n"TIMESTAMP","RECORD","co2"\n"TS","RN","ppm"\n"","","Avg"\n'
    '"2024-03-15 13:00:00",0,1234.5\n"2024-03-15 13:01:00",1,7\n',
    "Start time,never,Mode,auto\ntime,co2\n2024-03-15 13:00,1234.5\n2024-03-15 13:01,7\nMedian,620\n",
    "Date,Timestamp,co2\n2024-03-15,2024-03-15 13:00,1234.5\n2024-03-15,2024-03-15 13:01,7\n",
    "start time,time,co2\n2024-01-01 09:00,2024-03-15 13:00,1234.5\n2024-01-01 09:00,2024-03-15 13:01,7\n",
    "firmware,logged,co2\n1.2.10,2024-03-15 13:00,1234.5 dB(A)\n1.2.10,2024-03-15 13:01,7 dB(A)\n",
    "Date,Time,Half,co2,notes\n20240315,1:00,PM,1234.5,open\n20240315,1:01,PM,7,a draught\n",
    "Date,Hour,Minute,co2\n15/03/2024,13,0,1234.5\n15/03/2024,13,1,7\n",
    "timestamp,co2\n20240315130000,1234.5\n20240315130100,7\n",
    "Year,Month,Day,Hour,Minute,co2\n2024,3,15,13,0,1234.5\n2024,3,15,13,1,7\n",
    "date,time,co2\n2024-03-15 00:00:00,13:00,1234.5 µg/m3\n2024-03-15 00:00:00,13:01,7 µg/m3\n",
]


@pytest.mark.parametrize("text", TABLES)
def test_spellings_of_one_table(text):
    series = read(text)
    assert series.stamps() == ["2024-03-15 13:00:00", "2024-03-15 13:01:00"]
    assert series.columns["co2"].tolist() == [1234.5, 7]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y%m%dT%H%M%S", "%Y%m%d %H:%M", "%Y-%m-%d_%H-%M-%S", "%d.%m.%Y %H.%M", "%Y-%m-%d %Hh%M", "%y/%m/%d %H:%M"),
        *("%a %b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S", "%H:%M:%S %d/%m/%Y", "%Y-%m-%d %H:%M:%S:000 CET"),
        *("[%Y:%m:%d %H:%M:%S]", '="%Y/%m/%d-%H:%M"', "%d%b%Y:%H:%M"),
    ],
)
def test_spellings_of_a_time_stamp(form):
    index = pd.date_range("2024-03-15 23:59", periods=2, freq="min")
    assert read("when,x\n" + "".join(f"{time:{form}},1\n" for time in index)).stamps() == list(map(str, index))


def test_offsets_order_the_hour_that_repeats():
    series = read("time,x\n2022-10-30T02:10:00+0100,2\n2022-10-30T02:50:00+0200,1\n")
    assert series.stamps() == ["2022-10-30 02:50:00+02:00", "2022-10-30 02:10:00+01:00"]
    assert np.diff(series.times).tolist() == [1200]


def test_an_offset_in_the_header():
    assert read('"Time, GMT-04:00",x\n2022-01-01 00:00,2\n').index()[0] == pd.Timestamp("2022-01-01 04:00Z")
    with pytest.warns(PylomrfWarning, match="has no sign"):
        assert read('"Time, GMT 04:00",x\n2022-01-01 00:00,2\n').stamps() == ["2022-01-01 00:00:00"]


def test_an_ambiguous_date_names_the_option():
    text = "time,x\n01/02/2024 10:00,1\n01/02/2024 10:01,2\n"
    with pytest.raises(InputError, match=r"log.csv:2: .*--date-order"):
        read(text)
    assert read(text, date_order="mdy").stamps()[0] == "2024-01-02 10:00:00"
    with pytest.warns(PylomrfWarning, match="--date-order dmy"):
        assert read("time,x\n01/02/2024 23:59,1\n02/02/2024 00:00,2\n").stamps()[0] == "2024-02-01 23:59:00"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("time,x\n", "no readings"),
        ("time,x\n0,1\n1,2\n2,oops\n", r"log.csv:4: 'oops' in x"),
        ("time,x\n2024-01-01,1\n2024-13-45,2\n", r"log.csv:3: cannot read"),
        ('time,x\n0,"1,234"\n', "--decimal"),
        ("time,x\n0,1\n1,2,5\n", r"log.csv:3: .*more cells"),
        ("time,x\n0,1,5\n1,2,5\n", r"log.csv:2: .*more cells"),
        ("time,x\n0,1 W\n1,2 W\n2,3 W\n3,2 kW\n", r"log.csv:5: '2 kW' in x is not a number in w"),
        ('time,x\n0,1\n1,"2\n2,3\n', r"log.csv:3: a quote"),
        ("time,x\n0,1\n1,2\n2,3\n0,7\n1,8\n2,9\n", r"log.csv:5: this time came earlier"),
        ("time,sensor,value,unit\n0,a,1,W\n0,b,1,\n1,a,2,kW\n", r"log.csv:4: .* in kW, .* --keys sensor,unit"),
        ('time,"x\n(W)"\n0,1\n1,2\n2,oops\n', r"log.csv:5: 'oops' in x \(W\)"),
        ("time,x\n15. März 09:00,1\n16. März 09:01,2\n", "log.csv:3: cannot read the day"),
        ("time,x\n2024-03-15 12:59,1\n2024-03-15 01:00,2\n", "log.csv:3: .*AM and PM"),
        ("time,x\n" + "".join(f"{8 + t // 60}{t % 60:02},1\n" for t in range(40, 70)), "like 08:59"),
        ("date,slot,x\n2024-03-15,0,1\n2024-03-15,1,2\n", "log.csv:3: .*no time of day"),
        ("time,x,time,y\n10:00,1,10:00,1\n10:01,2,10:05,2\n", "log.csv:3: .*different times"),
        ("time,x\n0,a\n", "no column holds readings"),
        ("time,x\n0,1\n1,2\n2,3\n99999999999,4\n", "stray time stamp"),
    ],
)
def test_mistakes_are_placed(text, message):
    with pytest.raises(InputError, match=message):
        extract(read(text))


def test_words_for_states_and_missing_readings():
    values = read("time,door\n0,Closed\n1,-\n2,OPEN\n").columns["door"]
    np.testing.assert_array_equal(values, [0, np.nan, 1])


def test_a_data_frame_keeps_its_times():
    frame = pd.DataFrame({"x": [1.0, 2.0]}, index=pd.date_range("2024-01-01", periods=2, freq="h", tz="UTC"))
    assert as_series(frame).stamps() == ["2024-01-01 00:00:00+00:00", "2024-01-01 01:00:00+00:00"]


def test_times_in_any_index_are_kept():
    frame = pd.DataFrame({"x": [2.0, 1.0], "y": 0.5}, index=["2024-01-01 00:07:00", "2024-01-01 00:00:00"])
    for table in frame, frame.stack().to_frame("value"):
        series = as_series(table)
        assert series.stamps() == sorted(frame.index) and series.columns["x"].tolist() == [1, 2]


def test_codes_for_a_failed_reading():
    np.testing.assert_array_equal(
        read("t,x\n0,ERR\n1,-127\n2,3\n", missing=("err", "-127")).columns["x"], [np.nan, np.nan, 3]
    )
    with pytest.warns(PylomrfWarning, match="-9999 in x"):
        np.testing.assert_array_equal(read("t,x\n0,-9999\n1,3\n").columns["x"], [np.nan, 3])
    assert read("t,x\n0,-999\n1,-998\n").columns["x"].tolist() == [-999, -998]


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("step", ["20min", "h"])
def test_a_time_zone_orders_the_hour_that_repeats(step, direction):
    index = pd.date_range("2022-10-30", periods=15, freq=step, tz="Europe/Berlin", name="time")
    text = pd.DataFrame({"x": range(15)}, index=index.tz_localize(None))[::direction].to_csv()
    series = read(text, timezone="Europe/Berlin")
    assert series.stamps() == list(map(str, index))
    assert series.columns["x"].tolist() == list(range(15))
    with pytest.warns(PylomrfWarning, match="--timezone"):
        read(text)


def test_times_of_day_stay_times_of_day():
    assert read("time,x\n9:59:30,1\n10:00,2\n").stamps() == ["09:59:30", "10:00:00"]


def test_a_step_with_a_unit_needs_times_with_one():
    assert calibrate(read(TABLES[0]), step="5min").step == 300
    with pytest.raises(InputError, match="plain numbers"):
        calibrate(read("t,x\n0,1\n1000,2\n"), step="5min")


@pytest.mark.parametrize("header", ["time,sensor_id,value", "time,device,temp", "time,Serial No.,temp"])
def test_devices_that_take_turns_are_kept_apart(header):
    series = read(header + "\n" + "".join(f"{t},{7 + t % 2},{20.5 + 10 * (t % 2)}\n" for t in range(8)))
    assert [set(values[np.isfinite(values)]) for values in series.columns.values()] == [{20.5}, {30.5}]


def test_a_key_is_known_by_its_readings_and_a_remark_is_none():
    rows = [f"{t},{'ab'[t % 2]},{20 + 10 * (t % 2)},{'good' if t % 7 else 'fair'}\n" for t in range(40)]
    assert list(read("time,wo,temp,quality\n" + "".join(rows)).columns) == ["a temp", "b temp"]
    assert list(read("time,sensor,value,quality\n" + "".join(rows)).columns) == ["a", "b"]
    assert list(read("time,wind,x\n" + "".join(f"{t},{'NW'[t % 2]},{t}\n" for t in range(40))).columns) == ["x"]


def test_frequent_dropouts_are_noticed():
    readings = {"t": range(300), "x": [np.nan if t % 25 == 0 else 1.5 for t in range(300)]}
    with pytest.warns(PylomrfWarning, match="gaps leave .* --max-gap"):
        extract(readings)
    assert len(extract(readings, max_gap=2)) == 280


def test_one_sensor_with_two_readings_at_a_time_is_noticed():
    text = "time,sensor,value\n" + "".join(f"{t},{kind},{t}\n" for t in range(9) for kind in "ab")
    with pytest.warns(PylomrfWarning, match="log.csv:20: a time repeats"):
        assert read(text + "8,b,10\n").columns["b"][-1] == 9
    with pytest.raises(InputError, match="--keys"):
        read(text + "".join(f"{t},b,500\n" for t in range(9)))


def test_a_room_column_gives_locations():
    rows = [
        f"{t},{kind},{room},{t}" for t in range(3) for kind in ("temperature", "RH") for room in ("hall", "guest room")
    ]
    text = "time,sensor,room,value\n" + "\n".join(rows).replace("hall", "HALL.", 1)
    found = {(sensor.type, sensor.location) for sensor in calibrate(read(text)).sensors}
    assert found == {(kind, room) for kind in ("Temp", "Humidity") for room in ("Hall", "GuestRoom")}


def test_rows_that_share_a_minute_are_not_split_by_a_note():
    text = "time,x,status\n" + "".join(f"10:0{t // 6},{t},{'fine' if t % 12 else 'checked'}\n" for t in range(36))
    with pytest.warns(PylomrfWarning, match="averaged"):
        assert list(read(text).columns) == ["x"]


@pytest.mark.filterwarnings("ignore::pylomrf.errors.PylomrfWarning")
def test_a_damaged_table_is_read_or_refused(count=300, seed=0):
    chance, pieces = (
        random.Random(seed),
        [*',;\t"\n-:./ 09eT+@', "", "nan", "inf", "1e400", "time", "é", "PM", "9" * 30],
    )
    read_well = 0
    for _ in range(count):
        text = chance.choice(TABLES)
        for _ in range(chance.randint(1, 4)):
            place = chance.randrange(len(text) + 1)
            text = text[:place] + chance.choice(pieces) + text[place + chance.choice([0, 1, 1, 5]) :]
        with contextlib.suppress(InputError):
            series = read(text)
            assert len(series.stamps()) == len(series.frame()) > 0 and (np.diff(series.times) >= 0).all(), text
            calibrate(series)
            read_well += 1
    assert count / 10 < read_well < count


def test_only_row_numbers_are_passed_over():
    assert list(read("No.,time,NO\n1,0,3\n2,1,3\n3,2,4\n").columns) == ["NO"]
