"""Which files belong to a table: patterns, _file, stray files, Spark's log, links and lakes."""

import errno
import fnmatch
import os
import random
import re

import pytest
from directories import check_report, ids, kept, spark_batch, write_files
from harness import SEED, run
from view_sources import configure

either_rule = pytest.mark.parametrize("rule", ["schema=union", "schema=last"])


def tables_at(source, paths, extra=""):
    return configure(
        source, "".join(f"[table {name}]\npath = {path}\n{extra}\n" for name, path in paths.items())
    )


@either_rule
def test_file_column(rule, tmp_path, mount):
    names = ["t/a/k=1/x.parquet", "t/a/k=2/x.parquet", "t/a0.parquet", "t/b/y.orc", "one.parquet"]
    write_files(tmp_path, {name: ids(i) for i, name in enumerate(names)})
    write_files(tmp_path, {"own.parquet": {"_file": ["stored"]}})
    view = mount(tmp_path, "-o", rule)
    assert view.text("t/id.lt.2/@cols._file/data.csv") == "_file\na/k=1/x.parquet\na/k=2/x.parquet\n"
    assert view.text("one/@cols._file,id/data.csv") == "_file,id\none.parquet,4\n"
    assert view.text("one/data.csv") == "id\n4\n"
    assert view.text("own/data.csv") == "_file\nstored\n"
    filters = {
        "_file.starts.a": [0, 1, 2],
        "_file.starts.a%2F": [0, 1],
        "_file.gt.a0": [2, 3],
        "_file.ends.orc": [3],
    }
    for segment, expected in filters.items():
        assert kept(view, f"t/{segment}") == kept(view, f"t/{segment}/@off.all") == expected
    assert view.explain("t/_file.starts.b")["files"]["scanned"] == 1


@either_rule
def test_globs(rule, tmp_path, mount):
    names = [
        "r/test-0.parquet",
        "r/train-0.parquet",
        "r/train-1.parquet",
        "r/x/y/train-2.parquet",
        "r[1]/a.parquet",
    ]
    write_files(tmp_path, {name: ids(i) for i, name in enumerate(names)})
    write_files(tmp_path, {"r/train-1.parquet.tmp": ids(5), "r/_train-9.parquet": ids(6)})
    expected = {
        "r/train-*": [1, 2],
        "r/*-0.parquet": [0, 1],
        "r/t????-[!0].parquet": [2],
        "r/**/train-*.parquet": [1, 2, 3],
        "r/*/y": [3],
        "r/**": [0, 1, 2, 3],
        "r/*.tmp": [5],
        "r/_*": [6],
        "r[1]": [4],
        "r[1]/*.parquet": [4],
    }
    paths = {f"t{i}": path for i, path in enumerate(expected)}
    view = mount(tmp_path, "-o", rule, *tables_at(tmp_path, {**paths, "none": "r/*.orc", "bad": "r/{a,b}"}))
    assert {path: kept(view, name) for name, path in paths.items()} == expected
    assert view.failure("none/data.csv")[0] == errno.ENODATA
    code, line = view.failure("bad/data.csv")
    assert code == errno.EINVAL and "{a,b}" in line


@either_rule
def test_templates(rule, tmp_path, mount):
    names = [
        "2025/12/eu-31.parquet",
        "2026/01/eu-02.parquet",
        "2026/01/us-east-03.parquet",
        "2026/02/x.parquet",
    ]
    write_files(tmp_path / "cdn", {name: ids(i) for i, name in enumerate(names)})
    paths = {
        "logs": "cdn/{year}/{month}/{site}-[0-9][0-9].parquet",
        "years": "cdn/{year}",
        "twice": "cdn/{k}/{k}",
    }
    view = mount(tmp_path, "-o", rule, *tables_at(tmp_path, paths))
    assert view.text("logs/data.csv") == "id,year,month,site\n0,2025,12,eu\n1,2026,01,eu\n2,2026,01,us-east\n"
    assert kept(view, "logs/year=2026/site=eu") == [1]
    assert kept(view, "years/year.gt.2025") == [1, 2, 3]
    assert view.failure("twice/data.csv")[0] == errno.EIO


def test_random_patterns_agree_with_python(tmp_path, mount):
    pick = random.Random(SEED)
    names = sorted({"".join(pick.choices("ab-", k=pick.randint(1, 6))) for _ in range(60)})
    write_files(tmp_path, {"_seed": ids(0)})
    (tmp_path / "d").mkdir()
    for name in names:
        os.link(tmp_path / "_seed", tmp_path / "d" / name)
    globs = [
        "".join(pick.choices(["a", "b", "-", "*", "?", "[ab]"], k=pick.randint(1, 4))) + "*"
        for _ in range(25)
    ]
    templates = ["{x}-{y}", "a{x}b{y}", "{x}{y}-", "?{x}[ab]-{y}"]
    view = mount(tmp_path, *tables_at(tmp_path, {f"t{i}": f"d/{p}" for i, p in enumerate(globs + templates)}))
    for i, pattern in enumerate(globs + templates):
        if pattern in globs:
            columns, expected = "_file", [name for name in names if fnmatch.fnmatchcase(name, pattern)]
        else:
            regex = re.sub(r"\{.\}", "(.+?)", pattern.replace("?", "."))
            columns, expected = "x,y", [",".join(m.groups()) for n in names if (m := re.fullmatch(regex, n))]
        if expected:
            assert view.text(f"t{i}/@cols.{columns}/data.csv").split()[1:] == expected, pattern
        else:
            assert view.failure(f"t{i}/data.csv")[0] == errno.ENODATA


def test_stray_files_are_skipped_and_named(tmp_path, mount):
    strays = [
        "p.parquet._COPYING_",
        "p.parquet.tmp",
        "p.parquet.BAK",
        "p.parquet~",
        "p.part",
        "p.parquet.tmp.4711",
    ]
    write_files(
        tmp_path / "t/host=a.tmp", dict.fromkeys([*strays, "p.parquet", "copy.bak/p.parquet"], ids(1))
    )
    write_files(
        tmp_path / "t", {"_batch=2/p.parquet": ids(2), "_tmp.host=b/p.parquet": ids(9), "k=x/0.parquet": b""}
    )
    view = mount(tmp_path)
    assert view.text("t/data.csv") == "id,_batch,host\n2,2,\n1,,a.tmp\n"
    for report in view.text("t/layout.txt"), check_report(tmp_path):
        assert all(name in report for name in [*strays, "copy.bak", "k=x/0.parquet"])


@either_rule
def test_spark_log_says_which_files_count(rule, tmp_path, mount):
    names = ["k=a b/0.parquet", "k=a b/1.parquet", "k=c%3A/0.parquet", "k=c%3A/1.parquet", "k=d/0.parquet"]
    log = {
        "1": b"superseded, and never read",
        "9.compact": spark_batch(names[0], names[1]),
        "10": spark_batch(names[2], root="file:/somewhere/else"),
        "11": spark_batch(names[1], action="delete"),
        ".12.tmp": spark_batch(names[3]),
    }
    write_files(tmp_path / "t", {name: ids(i) for i, name in enumerate(names)})
    write_files(tmp_path / "t/_spark_metadata", log)
    write_files(
        tmp_path / "moved", {"0": ids(1), "1": ids(2), "_spark_metadata/0": spark_batch("0", root="/o/src=a")}
    )
    view = mount(tmp_path, "-o", f"refresh=0,{rule}")
    assert kept(view, "t") == [0, 2] and kept(view, "moved") == [1]
    write_files(tmp_path / "t/_spark_metadata", {"12": spark_batch(names[4], "k=e/lost.parquet")})
    assert kept(view, "t/k.lt.e") == [0, 2, 4]
    code, line = view.failure("t/data.csv")
    assert code == errno.EIO and "k=e" in line
    for name, content, cause in [("14", b"v1", "13"), ("13", b'v1\n{"path":', "line 2"), ("13", b"v2", "v1")]:
        write_files(tmp_path / "t/_spark_metadata", {name: content})
        code, line = view.failure("t/k=d/data.csv")
        assert code == errno.EIO and "_spark_metadata" in line and cause in line


def test_spark_log_of_many_files(tmp_path, mount):
    names = [f"part-{i}-{'x' * 200}" for i in range(2000)]
    listed = sorted(random.Random(SEED).sample(range(len(names)), 1500))
    write_files(tmp_path, {"_seed": ids(0), "t/_spark_metadata/0": spark_batch(*(names[i] for i in listed))})
    for name in names:
        os.link(tmp_path / "_seed", tmp_path / "t" / name)
    assert mount(tmp_path).text("t/@cols._file/data.csv").split()[1:] == [names[i] for i in listed]


def chain_of_links(folder, length):
    """Directories in which two links lead to the next, and the last holds a file."""
    write_files(folder, {f"d{length}/p.parquet": ids(1)})
    for i in range(length):
        (folder / f"d{i}").mkdir()
        for name in "a", "b":
            (folder / f"d{i}" / name).symlink_to(f"../d{i + 1}")


def test_links_do_not_multiply_a_walk(tmp_path, mount):
    chain_of_links(tmp_path / "inside", 30)
    chain_of_links(tmp_path / "_outside", 30)
    (tmp_path / "outside").symlink_to("_outside/d0")
    write_files(tmp_path, {"days/d=1/p.parquet": ids(1), "days/_next/p.parquet": ids(2)})
    for name, target in {"latest": "d=1", "d=2": "d=1", "preview": "_next"}.items():
        (tmp_path / "days" / name).symlink_to(target)
    view = mount(tmp_path)
    assert kept(view, "inside") == [1]
    assert view.text("days/data.csv") == "id,d\n1,1\n1,2\n2,\n"
    assert b"limit of 20000 links" in run("cat", tmp_path, "outside/count.txt", check=False).stderr


@pytest.mark.parametrize("marker", ["_delta_log/00000000000000000000.json", "metadata/v1.metadata.json"])
def test_the_inside_of_a_lake_is_refused(marker, tmp_path, mount):
    write_files(tmp_path / "house/orders", {marker: b"{}", "data/k=1/p.parquet": ids(1)})
    (tmp_path / "farm").mkdir()
    (tmp_path / "farm/k=1").symlink_to("../house/orders/data/k=1")
    (tmp_path / "linked").symlink_to("house/orders/data")
    paths = {"part": "house/orders/data/k=1", "glob": "house/orders/*/*/*.parquet", "wide": "house/*/data"}
    paths |= {name: name for name in ("farm", "linked", "house")}
    view = mount(tmp_path, *tables_at(tmp_path, {**paths, "one": "house/orders/data/k=1/p.parquet"}))
    for table in paths:
        code, line = view.failure(f"{table}/data.csv")
        assert code == errno.ENOTSUP and "house/orders" in line and "raw" in line, table
    assert kept(view, "one") == [1]
    assert mount(tmp_path / "house/orders/data").failure("data/data.csv")[0] == errno.ENOTSUP
    raw = mount(tmp_path, *tables_at(tmp_path, paths, "raw = yes"))
    assert all(kept(raw, table) == [1] for table in paths)


def test_hudi_stays_refused_when_raw(tmp_path, mount):
    write_files(tmp_path / "t", {".hoodie/hoodie.properties": b"", "p.parquet": ids(1)})
    assert mount(tmp_path, "-o", "raw=yes").failure("t/data.csv")[0] == errno.ENOTSUP


def test_siblings_that_look_like_different_tables(tmp_path, mount):
    files = {"customers/p": {"id": [1], "name": ["a"]}, "orders/p": {"id": [1], "total": [5]}}
    write_files(tmp_path / "house", files)
    write_files(tmp_path / "drifted", {"2025/p": files["customers/p"], "2026/p": files["orders/p"]})
    view = mount(tmp_path)
    for report in view.text("house/README.txt"), check_report(tmp_path):
        assert "house/customers and house/orders" in " ".join(report.split())
    assert "different tables" not in " ".join(view.text("drifted/README.txt").split())
