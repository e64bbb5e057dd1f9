"""A table's metadata may name any path; only its directory and its roots are read."""

import errno
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import Mount
from lake_checks import configured, ids, refusal
from lake_craft import Delta, Iceberg, add, path_of, remove, with_ids, write
from sandbox import as_user, needs_root


def naming(kind, root, path):
    """A table whose one data file has this path."""
    if kind == "delta":
        Delta(root, {"id": "long"}).commit(add(path))
    else:
        table = Iceberg(root, {"id": "long"})
        table.commit(table.entry(path))


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
@pytest.mark.parametrize(
    "way", ["../t2/a.parquet", "{}/t2/a.parquet", "file://{}/t/../t2/a.parquet", "link/a.parquet"]
)
def test_a_path_outside_needs_roots(tmp_path, kind, way):
    root = tmp_path / "t"
    write(tmp_path / "t2/a.parquet", with_ids({"id": [1]}, {"id": 1}))
    naming(kind, root, way.format(tmp_path))
    (root / "link").symlink_to("../t2")
    assert "outside the table's directory" in (message := refusal(root))
    assert ids(root, "", *configured(root, f"roots = {tmp_path}/t2")) == [1]
    if way != "link/a.parquet":
        (tmp_path / "t2/a.parquet").unlink()
        assert refusal(root) == message


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
@pytest.mark.parametrize("path", ["http://127.0.0.1:9/a.parquet", "hdfs://127.0.0.1:9/t/a.parquet"])
def test_another_store_is_refused_and_no_name_is_guessed(tmp_path, kind, path):
    write(tmp_path / "t/a.parquet", {"id": [1]})
    naming(kind, tmp_path / "t", path)
    assert "outside the table's directory" in refusal(tmp_path / "t")


def test_a_vector_outside_is_refused(tmp_path):
    table = Delta(tmp_path / "t", {"id": "long"})
    table.commit(table.with_vector(table.file("a.parquet", {"id": [1, 2]}), [0], prefix=".."))
    assert "outside the table's directory" in refusal(table.root)


def test_a_commit_that_links_outside_is_refused(tmp_path):
    table = Delta(tmp_path / "t", {"id": "long"})
    table.commit(table.file("a.parquet", {"id": [1]}))
    table.log(1).symlink_to(table.log(1).rename(tmp_path / "moved.json"))
    assert "outside the table's directory" in refusal(table.root)
    assert ids(table.root, "", *configured(table.root, f"roots = {tmp_path}")) == [1]


def test_raw_reads_the_files_plainly(tmp_path):
    table = Delta(tmp_path / "t", {"id": "long"})
    table.commit(old := table.file("a.parquet", {"id": [1]}))
    table.commit(remove(old), table.file("b.parquet", {"id": [2]}))
    assert (ids(table.root), ids(table.root, "", "-o", "raw=yes")) == ([2], [1, 2])


def test_only_a_named_views_keys_choose_its_version(tmp_path, mount):
    table = Delta(tmp_path / "t", {"id": "long"})
    for number in (1, 2):
        table.commit(table.file(f"{number}.parquet", {"id": [number]}))
    (tmp_path / ".ini").write_text("[view old]\ntable = t\nversion = 1\n")
    view = mount(tmp_path, "-c", tmp_path / ".ini")
    assert view.text("old/data.csv") == "id\n1\n"
    assert view.failure("old/@version.2/data.csv")[0] in (errno.EINVAL, errno.ENOENT)
    assert view.failure("old/history.txt")[0] == errno.ENOENT


@needs_root
@pytest.mark.parametrize(
    "name", ["d/a.parquet", "d/*.bin", "d/_delta_log/*1.json", "i/data/*2.puffin", "i/metadata/m1.avro"]
)
def test_a_caller_needs_every_file_that_is_read(name):
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        home.chmod(0o755)
        (home / "view").mkdir()
        delta, iceberg = Delta(home / "lake/d", {"id": "long"}), Iceberg(home / "lake/i", {"id": "long"})
        delta.commit(delta.with_vector(delta.file("a.parquet", {"id": [1, 2]}), [0]))
        iceberg.commit(data := iceberg.data({"id": [1, 2]}), iceberg.vector(path_of(data), [0]))
        write(home / "lake" / name[0] / "dead.parquet", b"")
        os.chmod(home / "lake" / name[0] / "dead.parquet", 0o600)
        view = Mount(home / "lake", home / "view", "-o", "allow_other,refresh=0")
        try:
            command = [*as_user(61001), "cat", view / f"{name[0]}/data.csv"]
            assert subprocess.run(command, capture_output=True).stdout == b"id\n2\n"
            next((home / "lake").glob(name)).chmod(0o600)
            assert b"Permission denied" in subprocess.run(command, capture_output=True).stderr
        finally:
            assert view.close() == 0


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_a_refused_link_keeps_its_secrets(tmp_path, kind):
    naming(kind, tmp_path / "t", "http://user:SECRET@127.0.0.1:9/a.parquet?signature=SECRET")
    assert "127.0.0.1:9/a.parquet leads outside" in (message := refusal(tmp_path / "t"))
    assert "SECRET" not in message
