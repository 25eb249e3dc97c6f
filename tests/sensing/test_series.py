import numpy as np
import pandas as pd
import pytest

from pylomrf.errors import InputError, PylomrfWarning, Source
from pylomrf.sensing.events import extract
from pylomrf.sensing.series import Layout, as_series, parse_series


def read(text, **layout):
    return parse_series(Source("log.csv", text), Layout(**layout))


@pytest.mark.parametrize(
    "text",
    [
        "time,co2\n2024-03-15 13:00:00,1234.5\n2024-03-15 13:01:00,7\n",
        "Office log\n\ntime;co2\n;ppm\n15.03.2024 13:01;7\n;\n15.03.2024 13:00;1.234,5\nTotal;1241,5\n",
        '"Title: x"\n"#","time","co2"\n1,03/15/24 01:00:00 PM,"1,234.5"\n2,03/15/24 01:01:00 PM,7\n',
        '"time","co2"\n"1","2024-03-15 13:00:00",1234.5\n"2",2024-03-15 13:01:00,7\n',
        "Date\tTime\tco2\n15-Mar-2024\t13:00\t1234.5 ppm\nDate\tTime\tco2\n15-Mar-2024\t13:01\t7 ppm\n",
        "time,property,value,unit\n2024-03-15T13:01,co2,7,ppm\n2024-03-15T13:00,rh,1,%\n"
        "2024-03-15T13:00,co2,1234.5,ppm\n2024-03-15T13:01,rh,1,%\n",
        "time,property,value\n2024-03-15T13:01,co2,7\n2024-03-15T13:00,rh,1\n2024-03-15T13:00,co2,1234.5\n",
    ],
)
def test_spellings_of_one_table(text):
    series = read(text)
    assert series.stamps() == ["2024-03-15 13:00:00", "2024-03-15 13:01:00"]
    assert series.columns["co2"].tolist() == [1234.5, 7]


def test_offsets_order_the_hour_that_repeats():
    series = read("time,x\n2022-10-30T02:10:00+0100,2\n2022-10-30T02:50:00+0200,1\n")
    assert series.stamps() == ["2022-10-30 02:50:00+02:00", "2022-10-30 02:10:00+01:00"]
    assert np.diff(series.times).tolist() == [1200]


def test_an_offset_in_the_header():
    assert read('"Time, GMT-04:00",x\n2022-01-01 00:00,2\n').index()[0] == pd.Timestamp("2022-01-01 04:00Z")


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
