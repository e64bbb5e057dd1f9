"""`require` in forms that a table cannot meet."""

from contextlib import closing

import pytest
from directories import write_files
from harness import cat, run
from lake_checks import configured, ids, refusal
from lake_craft import Delta, Iceberg
from object_store import Bucket, Proxy


def delta(root):
    table = Delta(root, {"id": "long"})
    table.commit(table.file("a.parquet", {"id": [1]}))


def iceberg(root):
    table = Iceberg(root, {"id": "long"})
    table.commit(table.data({"id": [1]}))


@pytest.mark.parametrize("make", [delta, iceberg])
def test_a_lake_takes_only_a_marker_of_the_whole_table(make, tmp_path):
    root = tmp_path / "t"
    make(root)
    assert "its marker _SUCCESS is missing" in refusal(
        root, "data.csv", *configured(root, "require = _SUCCESS")
    )
    (root / "_SUCCESS").touch()
    assert ids(root, "", *configured(root, "require = _SUCCESS")) == [1]
    message = refusal(root, "data.csv", *configured(root, "require = */_SUCCESS"))
    assert "require = */_SUCCESS" in message and "has no partition directories" in message


def test_one_file_takes_no_markers_of_partitions(tmp_path):
    write_files(tmp_path, {"t.parquet": {"id": [1]}})
    message = refusal(tmp_path / "t", "data.csv", *configured(tmp_path / "t", "require = */_SUCCESS"))
    assert "require = */_SUCCESS" in message and "has no partition directories" in message


def directory(root):
    write_files(root, {"day=1/a.parquet": {"id": [1]}})


@pytest.mark.parametrize("make", [directory, delta])
@pytest.mark.parametrize("marker", ["day=*/_SUCCESS", "**/_SUCCESS", "_*.done"])
def test_a_star_is_refused_unless_a_file_has_that_name(make, marker, tmp_path):
    root = tmp_path / "t"
    make(root)
    write_files(root, {"day=1/_SUCCESS": b"", "_a.done": b""})
    flags = configured(root, f"require = {marker}")
    assert f"require = {marker}: a marker is no pattern" in refusal(root, "data.csv", *flags)
    write_files(root, {marker: b""})
    assert ids(root, "", *flags) == [1]


def test_a_partitions_marker_is_no_pattern(tmp_path):
    root = tmp_path / "t"
    directory(root)
    assert "a marker is no pattern" in refusal(root, "data.csv", *configured(root, "require = */*.done"))


def test_a_lakes_marker_may_be_a_url(tmp_path):
    delta(tmp_path / "t")
    write_files(tmp_path / "flags", {"done": b""})
    with closing(Proxy()) as proxy:
        bucket = Bucket()
        flags = configured(tmp_path / "t", f"require = {bucket.url}/flags/done")
        assert b"is missing" in run("cat", *flags, tmp_path, "t/data.csv", check=False, env=proxy.env).stderr
        bucket.put_folder(tmp_path / "flags", "flags/")
        assert cat(tmp_path, "t/data.csv", *flags, env=proxy.env) == b"id\n1\n"
