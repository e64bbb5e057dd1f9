"""A view of `today` is a new version after midnight, while a file that is open keeps its day."""

import datetime as dt
import os
import time

from view_sources import configure, write, write_zone
from waiting import wait_until

DAY = 86400


def test_midnight(tmp_path, mount):
    first_day = dt.date.today() - dt.timedelta(3)
    write(tmp_path / "data/t.parquet", {"day": [first_day + dt.timedelta(i) for i in range(7)]})
    midnight = int(time.time()) + 6
    offset = -(midnight % DAY)
    flags = configure(
        tmp_path, "[mount]\ntimezone = Soon\nrefresh = 600\n[view v]\ntable = t\nwhere = day = today\n"
    )
    write_zone(tmp_path / "zones/Soon", offset)
    view = mount(tmp_path / "data", *flags, env={"TZDIR": str(tmp_path / "zones")})
    paths = ["t/day=today/data.csv", "v/data.csv", "v/@limit.5/data.csv"]
    opened = [os.open(view / path, os.O_RDONLY) for path in paths]
    opened_in_time = time.time() < midnight
    wait_until(lambda: time.time() > midnight, "midnight")
    new_day = dt.date(1970, 1, 1) + dt.timedelta((midnight + offset) // DAY)
    for path, descriptor in zip(paths, opened, strict=True):
        assert view.text(path) == f"day\n{new_day}\n"
        assert os.stat(view / path).st_mtime == midnight
        kept = os.read(descriptor, 100).decode()
        os.close(descriptor)
        assert kept == f"day\n{new_day - dt.timedelta(1)}\n" or not opened_in_time


def test_an_extreme_follows_the_table(tmp_path, mount):
    write(tmp_path / "t/day=2026-12-23/a.parquet", {"id": [1]})
    view = mount(
        tmp_path,
        "-o",
        "refresh=0",
        *configure(tmp_path, "[view v]\ntable = t\nwhere = day.is.max\ncols = id\n"),
    )
    assert view.text("v/data.csv") == view.text("t/day.is.max/@cols.id/data.csv") == "id\n1\n"
    write(tmp_path / "t/day=2026-12-24/a.parquet", {"id": [2]})
    assert view.text("v/data.csv") == view.text("t/day.is.max/@cols.id/data.csv") == "id\n2\n"
