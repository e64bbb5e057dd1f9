"""What is kept of a named view must follow all that its rows depend on."""

import os

import numpy as np
import pytest
from directories import ids, rows, write_files


@pytest.mark.parametrize("schema", ["union", "last"])
@pytest.mark.parametrize(
    ("keys", "before", "after"),
    [
        ("sort = id desc\nlimit = 2", [3, 2], [9, 3]),
        ("sort = id desc\noffset = 1\nlimit = 1", [2], [3]),
        ("distinct = yes\nlimit = 4", [1, 2, 3], [1, 2, 3, 9]),
    ],
)
def test_a_limited_result_follows_files_beyond_its_limit(mount, tmp_path, schema, keys, before, after):
    """The first file alone has more rows than the limit."""
    write_files(tmp_path / "source/t", {"0.parquet": ids(1, 1, 1, 1, 2, 3), "1.parquet": ids(1)})
    (tmp_path / "conf").write_text(f"[table t]\nschema = {schema}\n[view v]\ntable = t\n{keys}\n")
    view = mount(tmp_path / "source", "-c", tmp_path / "conf", "-o", "refresh=0")
    assert view.text("v/data.csv") == rows(*before)
    write_files(tmp_path / "source/t", {"2.parquet": ids(9)})
    assert view.text("v/data.csv") == rows(*after)


def test_a_results_rows_come_from_the_files_that_gave_its_version(mount, tmp_path):
    """A scan of another table evicts the listing between the view's lookup and its first read."""
    noise = {"x": np.random.default_rng(1).random(1_500_000)}
    write_files(
        tmp_path / "source", {"t/a/0.parquet": ids(1), "t/b/0.parquet": ids(1), "other.parquet": noise}
    )
    (tmp_path / "conf").write_text("[table t]\nschema = last\n[view v]\ntable = t\ndistinct = yes\n")
    view = mount(tmp_path / "source", "-c", tmp_path / "conf", "-o", "refresh=3600,memory_limit=32M")
    view.read("v/schema.json")
    assert view.text("other/@off.stats,pages/x.ge.0/count.txt") == "1500000\n"
    write_files(tmp_path / "source", {"t/a/1.parquet": ids(2)})
    os.utime(tmp_path / "source/t/a/1.parquet", (4e9, 4e9))
    is_new = (view / "v/data.csv").stat().st_mtime == 4e9
    assert view.text("v/data.csv") == (rows(1, 2) if is_new else rows(1))
