"""The name of a subdirectory or a data file selects it as a table of its own."""

import errno
import os

import numpy as np
import pytest
from directories import write_files
from harness import cat, run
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
