"""What is kept of a named view must follow all that its rows depend on."""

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
