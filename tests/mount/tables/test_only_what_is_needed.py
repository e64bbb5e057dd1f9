"""A view costs, and depends on, only the files that it can draw on."""

import errno
import os
import shutil
import subprocess
import tempfile
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from directories import ids, kept, write_files
from view_sources import configure

either_rule = pytest.mark.parametrize("rule", ["schema=union", "schema=last"])


@either_rule
def test_a_broken_partition_fails_only_views_that_may_need_it(rule, tmp_path, mount):
    write_files(
        tmp_path / "t",
        {"d=1/p.parquet": ids(1), "d=2/p.parquet": ids(2), "d=4/p.parquet": b"PAR1 and no more"},
    )
    (tmp_path / "t/d=3").symlink_to("gone")
    view = mount(tmp_path, "-o", f"refresh=0,{rule}")
    assert kept(view, "t/d.le.2") == kept(view, "t/d.le.2/@off.all") == [1, 2]
    parts = sorted((view / "t/d.le.2/@cols.id/@parts.jsonl.2").iterdir())
    assert "".join(part.read_text() for part in parts) == '{"id":1}\n{"id":2}\n'
    assert "d=1/p.parquet" in view.text("t/d=1/layout.txt")
    for path, culprit in {"t/d=3": "d=3", "t/d=4": "d=4/p.parquet", "t/id=1": "d=3", "t": "d=3"}.items():
        code, line = view.failure(f"{path}/data.csv")
        assert code == errno.EIO and f"t/{culprit}" in line.partition(": ")[2]
    write_files(tmp_path / "t", {"d=4/p.parquet": ids(4)})
    assert kept(view, "t/d=4") == [4]


@either_rule
def test_a_marker_in_each_partition(rule, tmp_path, mount):
    files = {
        "_SUCCESS": b"",
        "d=1/_SUCCESS": b"",
        "d=1/h=0/p": ids(1),
        "d=2/h=0/p": ids(2),
        "d=3/_temporary/p": ids(3),
    }
    write_files(tmp_path / "t", files)
    view = mount(
        tmp_path, "-o", f"refresh=0,{rule}", *configure(tmp_path, "[table t]\nrequire = */_SUCCESS\n")
    )
    assert kept(view, "t/d=1") == [1]
    for path in "t/d=2", "t/d=3", "t":
        assert view.failure(f"{path}/data.csv")[0] == errno.EAGAIN
    write_files(tmp_path / "t", {"d=2/h=0/_SUCCESS": b""})
    assert kept(view, "t/d.le.2") == [1, 2]


def identity(path):
    found = path.stat()
    return found.st_ino, found.st_mtime_ns, found.st_size


@either_rule
def test_other_partitions_and_neighbours_change_nothing(rule, tmp_path, mount):
    write_files(tmp_path, {"t/d=1/p": ids(1), "t/d=2/p": ids(2), "one.parquet": ids(1)})
    for path in tmp_path.rglob("*"):
        os.utime(path, (1e9, 1e9))
    view = mount(tmp_path, "-o", f"refresh=0,{rule}")
    paths = [view / f"{path}/data.csv" for path in ("t/d=1", "one", "t")]
    before = [identity(path) for path in paths]
    write_files(tmp_path, {"t/d=3/p": ids(3), "neighbour.parquet": ids(0)})
    assert [identity(path) for path in paths[:2]] == before[:2]
    shutil.rmtree(tmp_path / "t/d=3")
    shutil.rmtree(tmp_path / "t/d=2")
    assert identity(paths[0]) == before[0]
    assert paths[2].stat().st_mtime > 1e9 and kept(view, "t") == [1]


@either_rule
def test_an_open_file_keeps_to_the_directory_that_a_link_led_to(rule, tmp_path, mount):
    for version in 1, 2:
        write_files(tmp_path / f"_v{version}", {f"p{i}": ids(version) for i in range(100)})
    (tmp_path / "t").symlink_to("_v1")
    view = mount(tmp_path, "-o", f"refresh=0,{rule}")
    with open(view / "t/@cols.id,_file/stream.csv") as opened:
        (tmp_path / "t").unlink()
        (tmp_path / "t").symlink_to("_v2")
        assert kept(view, "t") == [2] * 100
        assert opened.read() == "id,_file\n" + "".join(f"1,p{i}\n" for i in range(100))


def test_a_renamed_link_changes_its_partition(tmp_path, mount):
    write_files(tmp_path, {"_store/p": ids(1)})
    (tmp_path / "t").mkdir()
    (tmp_path / "t/k=1").symlink_to("../_store")
    view = mount(tmp_path, "-o", "refresh=0")
    assert view.text("t/data.csv") == "id,k\n1,1\n"
    (tmp_path / "t/k=1").rename(tmp_path / "t/k=2")
    assert view.text("t/data.csv") == "id,k\n1,2\n"


def test_last_lists_and_opens_only_what_the_filter_leaves(tmp_path, mount):
    write_files(tmp_path / "t", {f"m={m}/d={d}/p": ids(m * 10 + d) for m in range(1, 4) for d in range(5)})
    write_files(tmp_path / "t/m=2", {".hoodie/x": b"listing this directory would fail the view"})
    view = mount(tmp_path, "-o", "schema=last,refresh=0")
    assert kept(view, "t/m=1/d=2") == [12]
    report = view.explain("t/m=1/d=2")
    # The table, m=1 and d=2; and for the schema, m=3, its d=4 and the file there.
    assert (report["directories"]["listed"], report["footers"]["read"]) == (5, 2)
    assert view.failure("t/data.csv")[0] == errno.ENOTSUP
    write_files(tmp_path / "t", {"m=1/d=2/q": ids(0)})
    assert kept(view, "t/m=1/d=2") == [12, 0]


def test_last_reads_other_files_as_its_own_types(tmp_path, mount):
    last = {"id": pa.array([9], pa.int8()), "x": [Decimal("1.5")], "s": [{"a": 1}], "new": ["n"]}
    files = {
        "k=1/p": {"id": [1.0], "x": [2], "s": [{"b": 0, "a": 2}], "old": [0]},
        "k=2/p": {"id": [2], "x": [Decimal("0.25")], "s": pa.array([None], pa.string())},
        "k=3/p": {"id": [3], "x": ["text"], "s": [[1]]},
        "k=4/p": ids(128),
        "k=9/p": last,
    }
    write_files(tmp_path / "t", files)
    view = mount(tmp_path, "-o", "schema=last")
    assert view.text("t/k.in.1,9/@cols.id,x,s.a,new/data.csv") == "id,x,s.a,new\n1,2.0,2,\n9,1.5,1,n\n"
    assert view.text("t/k=2/@cols.id,s,s.a/data.csv") == "id,s,s.a\n2,,\n"
    assert kept(view, "t/k.le.3") == [1, 2, 3]
    assert view.failure("t/@cols.old/data.csv")[0] == errno.EINVAL
    misfits = [
        "k=2/@cols.x",
        "k=3/@cols.x",
        "k=3/x.is.null/@cols.id",
        "k=3/s.a.is.null/@cols.id",
        "k=4",
        "k=4/id.lt.0",
    ]
    for path in misfits:
        for file in "data.csv", "data.parquet":
            assert view.failure(f"t/{path}/{file}")[0] == errno.EIO, path


def test_last_refuses_a_partition_value_that_does_not_fit(tmp_path, mount):
    write_files(
        tmp_path / "t",
        {"y=1/m=01/p": ids(1), "y=1/m=11/p": ids(2), "y=2/m=x/p": ids(3), "y=3/m=12/p": ids(4)},
    )
    view = mount(tmp_path, "-o", "schema=last")
    assert kept(view, "t/y.ne.2/m.gt.10") == [2, 4]
    for path, value in {"t/y=1": '"01"', "t/y=2/m=5": '"x"'}.items():
        code, line = view.failure(f"{path}/data.csv")
        assert code == errno.EIO and value in line


@pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users needs root")
def test_last_still_checks_access_to_every_file(mount):
    def can_read(view):
        command = ["cat", "t/d=1/data.csv"]
        done = subprocess.run(
            command, cwd=view.root, user=61001, group=61001, extra_groups=[], capture_output=True
        )
        assert done.stdout == b"id,d\n1,1\n" or b"Permission denied" in done.stderr
        return done.returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        write_files(source / "t", {f"d={d}/p": ids(d) for d in (1, 2, 3)})
        subprocess.run(["chmod", "-R", "a+rX", source], check=True)
        view = mount(source, "-o", "allow_other,schema=last,refresh=0")
        assert can_read(view)
        (source / "t/d=2/p").chmod(0o600)
        assert not can_read(view)


def test_last_with_a_limit_reaches_across_files(tmp_path, mount):
    write_files(tmp_path / "t", {f"d={d}/p": ids(2 * d, 2 * d + 1) for d in range(20)})
    view = mount(tmp_path, "-o", "schema=last")
    for offset, limit in (0, 2), (1, 2), (31, 3), (35, 9):
        assert kept(view, f"t/@offset.{offset}/@limit.{limit}") == list(range(40))[offset : offset + limit]
