"""Deleted rows stay out of sight beyond the plain scan too."""

import os

import pytest
from harness import cat, run
from lake_craft import Iceberg, path_of


@pytest.fixture
def table(tmp_path):
    made = Iceberg(tmp_path / "t", {"id": "long"})
    made.commit(data := made.data({"id": [1, 2, 3]}))
    made.commit(made.vector(path_of(data), [0]))
    return made


def test_a_source_inside_a_table_gives_no_table_per_file(table, mount):
    inside = table.root / "data"
    assert [name for name in os.listdir(mount(inside).root) if (inside / f"{name}.parquet").exists()] == []
    assert b"raw = yes" in run("cat", inside, "data/data.csv", check=False).stderr
    assert cat(inside, "0001/data.csv", "-o", "raw=yes") == b"id\n1\n2\n3\n"


def test_the_layout_says_that_it_counts_deleted_rows(table):
    assert b"include deleted rows" in cat(table.root, "t/layout.txt")
    assert b"include deleted rows" not in cat(table.root, "t/@version.1/layout.txt")


def test_the_readme_shows_no_deleted_value(tmp_path):
    made = Iceberg(tmp_path / "t", {"name": "string"})
    made.commit(data := made.data({"name": ["Abelard", "Zeno"]}))
    made.commit(made.vector(path_of(data), [0]))
    assert b"name=Abelard" in cat(made.root, "t/@version.1/README.txt")
    readme = cat(made.root, "t/README.txt")
    assert b"Abelard" not in readme and b"t/@cols.name/" in readme


def test_check_reads_the_deletes(table):
    assert b"ok, 2 rows in 1 file" in run("check", table.root).stdout
    vector = next(table.root.glob("data/*.puffin"))
    vector.write_bytes(vector.read_bytes()[:-5] + b"?PFA1")
    done = run("check", table.root, check=False)
    assert done.returncode == 1 and vector.name.encode() in done.stderr
