"""The name of a subdirectory or a data file selects it as a table of its own."""

import errno
import os

import numpy as np
import pytest
from directories import write_files
from harness import cat, run
from lake_craft import Delta
from view_sources import configure

WAREHOUSE = {
    "w/sales/orders/year=1/a.parquet": {"id": [1, 2], "total": [5, 50]},
    "w/sales/products.parquet": {"sku": ["a"]},
    "w/v1.2/a.parquet": {"k": [12]},
    "w/two words/a.orc": {"k": [2]},
    "splits/train/a.parquet": {"id": [1]},
    "splits/test/a.parquet": {"id": [2]},
    "splits/id.gt.1/a.parquet": {"id": [0]},
}


@pytest.fixture
def source(tmp_path):
    write_files(tmp_path, WAREHOUSE)
    return tmp_path


def test_each_level_lists_and_opens(source, mount):
    view = mount(source)
    assert sorted(os.listdir(view / "w")) == ["README.txt", "sales", "two words", "v1.2"]
    assert sorted(os.listdir(view / "w/sales")) == ["README.txt", "orders", "products"]
    assert os.listdir(view / "w/sales/orders") == ["README.txt", "data.csv", "data.parquet"]
    assert "no column in common" in view.text("w/sales/README.txt")
    assert view.failure("w/sales/data.csv")[0] == errno.EIO
    assert view.text("w/sales/orders/total.gt.10/data.csv") == "id,total,year\n2,50,1\n"
    assert view.text("w/sales/products/data.csv") == "sku\na\n"
    assert view.text("w/sales/products.parquet/data.csv") == "sku\na\n"
    assert view.text("w/v1.2/data.csv") == "k\n12\n" and view.text("w/two words/a/data.csv") == "k\n2\n"
    assert cat(source, "w/sales/orders/year=1/count.txt") == b"2\n"


def test_what_reads_as_a_filter_stays_one(source, mount):
    view = mount(source)
    assert view.text("splits/train/data.csv") == "id\n1\n"
    assert view.text("splits/id.gt.1/data.csv") == "id\n2\n"
    for path in ("splits/id=1/train", "splits/@limit.1/train", "splits/train/test", "splits/nothing"):
        assert not os.path.exists(view / path)


def test_a_named_view_has_no_tables_below(source, mount):
    view = mount(source, *configure(source, "[view v]\ntable = splits\nwhere = id = 2\n"))
    assert "train" not in os.listdir(view / "v") and not os.path.exists(view / "v/train")


@pytest.mark.parametrize("schema", ["union", "last"])
def test_they_wait_for_the_top_tables_marker(tmp_path, mount, schema):
    write_files(tmp_path / "t", {name: {"id": [1]} for name in ("a.parquet", "sub/deep/b.parquet")})
    write_files(tmp_path / "t", {"sub/_SUCCESS": b"", "lake/_SUCCESS": b""})
    lake = Delta(tmp_path / "t/lake", {"id": "long"})
    lake.commit(lake.file("a.parquet", {"id": [1]}))
    flags = configure(tmp_path, "[table t]\nrequire = _SUCCESS\n")
    view = mount(tmp_path, "-o", f"refresh=0,schema={schema}", *flags)
    paths = [f"t/{name}/data.csv" for name in ("a", "sub", "sub/deep", "sub/deep/b.parquet", "lake")]
    assert [view.failure(path)[0] for path in paths] == [errno.EAGAIN] * len(paths)
    (tmp_path / "t/_SUCCESS").touch()
    assert [view.text(path) for path in paths] == ["id\n1\n"] * len(paths)


@pytest.mark.parametrize("schema", ["union", "last"])
@pytest.mark.parametrize(
    ("marked", "ready"),
    [
        (".", {"a"}),
        ("x", {"x", "x/y", "x/b", "x/y/c"}),
        ("x/y", {"x/y", "x/y/c"}),
        ("x/y/day=1", set()),
        ("z/day=1", {"z"}),
        ("z", {"z"}),
    ],
)
def test_the_same_markers_of_partitions_count_as_in_the_top_table(tmp_path, mount, schema, marked, ready):
    names = "a", "x/b", "x/y/c", "x/y/day=1/d", "z/day=1/e"
    write_files(tmp_path / "t", {f"{name}.parquet": {"id": [1]} for name in names})
    (tmp_path / "t" / marked / "_SUCCESS").touch()
    flags = configure(tmp_path, "[table t]\nrequire = */_SUCCESS\n")
    view = mount(tmp_path, "-o", f"schema={schema}", *flags)
    for name in "a", "x", "x/y", "x/b", "x/y/c", "z":
        if name in ready:
            assert view.text(f"t/{name}/data.csv").startswith("id")
        else:
            assert view.failure(f"t/{name}/data.csv")[0] == errno.EAGAIN


def test_a_lake_below_needs_no_markers_of_partitions(tmp_path):
    lake = Delta(tmp_path / "t/lake", {"id": "long"})
    lake.commit(lake.file("a.parquet", {"id": [1]}))
    flags = configure(tmp_path, "[table t]\nrequire = */_SUCCESS\n")
    assert cat(tmp_path, "t/lake/data.csv", *flags) == b"id\n1\n"


def test_a_table_below_can_be_indexed(source):
    run("index", source, "w/sales/orders", "total")
    assert (
        b'"step": "index"'
        in cat(source, "w/sales/orders/total=50/@off.stats,pages/explain.json").split(b"unused")[0]
    )


@pytest.mark.parametrize("schema", ["union", "last"])
def test_a_new_partition_costs_the_others_views_nothing(tmp_path, mount, schema):
    write_files(tmp_path, {"t/day=1/a.parquet": {"x": np.random.default_rng(1).random(200_000)}})
    view = mount(tmp_path, "-o", f"refresh=0,schema={schema}")
    before = os.stat(view / "t/day=1/data.csv")
    write_files(tmp_path, {"t/day=2/a.parquet": {"x": [1.5]}})
    assert view.text("t/day=2/count.txt") == "1\n"
    read_bytes = view.proc("io", "rchar")
    assert view.read("t/day=1/data.csv").count(b"\n") == 200_001
    after = os.stat(view / "t/day=1/data.csv")
    assert (after.st_ino, after.st_mtime_ns, after.st_size) == (
        before.st_ino,
        before.st_mtime_ns,
        before.st_size,
    )
    assert view.proc("io", "rchar") - read_bytes < 200_000
