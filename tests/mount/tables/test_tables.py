"""Which tables a source holds, their files and partitions, and how they follow changes."""

import errno
import os
import resource
import shutil

import pyarrow as pa
import pytest
from directories import ids, rows, write_files
from harness import IS_SANITIZED, cat, only, run


def tables(view):
    return sorted(name for name in os.listdir(view.root) if not name.startswith("."))


def test_table_names(tmp_path, mount):
    names = {
        "a.parquet": "a",
        "b.PARQ": "b",
        "c.v2.pq": "c.v2",
        "d.Orc": "d",
        "bare": "bare",
        "other.bin": "other.bin",
        "twin.parquet": "twin.parquet",
        "twin.orc": "twin.orc",
        "twin.orc.parquet": "twin.orc.parquet",
        "folder.parquet": "folder.parquet",
        "folder/x.parquet": "folder",
        "spark.parquet/part-0.parquet": "spark.parquet",
    }
    write_files(tmp_path, {file: ids(i) for i, file in enumerate(names)})
    write_files(
        tmp_path, {".hidden.parquet": ids(0), "_tmp/x.parquet": ids(0), "notes.txt": b"hi", "empty": b""}
    )
    os.mkfifo(tmp_path / "pipe.parquet")
    view = mount(tmp_path)
    assert tables(view) == sorted(names.values())
    for i, table in enumerate(names.values()):
        assert view.text(f"{table}/data.csv") == rows(i)


@pytest.mark.parametrize(
    ("files", "source", "expected"),
    [
        ({"one.parquet": ids(1)}, "one.parquet", rows(1)),
        ({"one/a.parquet": ids(1), "one/b.orc": ids(2), "one/_SUCCESS": b""}, "one", rows(1, 2)),
        ({"one/k=5/a.parquet": ids(1)}, "one/", "id,k\n1,5\n"),
    ],
)
def test_source_is_the_only_table(files, source, expected, tmp_path, mount):
    write_files(tmp_path, files)
    view = mount(f"{tmp_path}/{source}")
    assert tables(view) == ["one"]
    assert view.text("one/data.csv") == expected


def test_order_and_skipped_files(tmp_path, mount):
    table = tmp_path / "t"
    order = [
        "000002_0",
        "000010_0",
        "A.orc",
        "a-1.pq",
        "a.parquet",
        "a/2/x",
        "a/10/x",
        "b9.orc",
        "b10.parquet",
        "é",
    ]
    write_files(table, {name: ids(i) for i, name in enumerate(order)})
    write_files(
        table,
        {"_temporary/0.parquet": ids(99), ".a.parquet.crc": b"crc", "log.txt": b"text", "000003_0": b""},
    )
    (table / "A.orc").rename(table / "A.parquet")
    os.mkfifo(table / "fifo")
    os.mkfifo(table / "fifo.parquet")
    write_files(tmp_path, {"_elsewhere/x.parquet": ids(10), "neighbour.parquet": ids(99)})
    links = {"a/up": "..", "a/2/out": tmp_path, "self": "self", "nowhere": "gone", "ü": "../_elsewhere"}
    for link, target in links.items():
        (table / link).symlink_to(target)
    assert mount(tmp_path).text("t/data.csv") == rows(*range(11))


def test_unreadable_file_fails_only_its_table(tmp_path, mount):
    broken = {
        "text": ("x.orc", b"id\n1\n"),
        "cut": ("000001_0", b"PAR1 and no footer"),
    }
    for table, (name, content) in broken.items():
        write_files(tmp_path / table, {"good.parquet": ids(1), name: content})
    write_files(tmp_path, {"link/good.parquet": ids(1), "fine.parquet": ids(1), "none/notes.txt": b"text"})
    (tmp_path / "link/x.parquet").symlink_to("gone")
    view = mount(tmp_path)
    for table, (name, _) in {**broken, "link": ("x.parquet", None)}.items():
        code, line = view.failure(f"{table}/data.csv")
        assert code == errno.EIO and f"{table}/{name}" in line
    assert view.failure("none/data.csv")[0] == errno.ENODATA
    assert view.text("fine/data.csv") == rows(1)


@pytest.mark.parametrize(
    ("marker", "name"),
    [
        (".hoodie/hoodie.properties", "Hudi"),
        ("base_0000005/bucket_00000", "Hive ACID"),
        ("delta_0000001_0000001_0000/bucket_00000", "Hive ACID"),
        ("day=1/delete_delta_0000002_0000002/bucket_00000", "Hive ACID"),
    ],
)
def test_transactional_tables_are_refused(marker, name, tmp_path, mount):
    write_files(tmp_path / "t", {marker: b"{}", "data/x.parquet": ids(1)})
    write_files(tmp_path / "plain", {"base_2020/x.parquet": ids(1), "metadata/x.parquet": ids(2)})
    view, inside = mount(tmp_path), mount(tmp_path / "t")
    assert tables(inside) == ["t"]
    for code, line in view.failure("t/data.csv"), inside.failure("t/data.csv"):
        assert code == errno.ENOTSUP and name in line
    assert view.text("plain/data.csv") == rows(1, 2)


PARTITIONS = {  # directory values in path order; as printed; a filter; the ids that it keeps
    "integer": (["-3", "2", "10"], ["-3", "2", "10"], "k.gt.2", [2]),
    "date": (["1994-12-31", "1995-01-02"], ["1994-12-31", "1995-01-02"], "k.ge.1995-01-01 12:00:00", [1]),
    "padded": (["01", "9", "10"], ["01", "9", "10"], "k.in.1,09", [0, 1]),
    "huge": (["9", "1" + "0" * 20], ["9", "1" + "0" * 20], "k.gt.10", [1]),
    "no_date": (["1995-02-28", "1995-02-30"], ["1995-02-28", "1995-02-30"], "k.ends.30", [1]),
    "mixed": (["2", "10", "x"], ["2", "10", "x"], "k.lt.2", [1]),
    "encoded": (["", "a%2Fb%2C", "b=100%"], ['""', '"a/b,"', "b=100%"], "k.starts.a%2F", [1]),
    "decimal": (["2.5", "9", "10.5", "100"], ["2.5", "9", "10.5", "100"], "k.gt.5", [1, 2, 3]),
    "exponent": (["1.0E-4", "2.0E7"], ["1.0E-4", "2.0E7"], "k.lt.0.5", [0]),
    "versions": (["1.1", "1.10"], ["1.1", "1.10"], "k=1.1", [0]),
    "codes": (["1e3", "20"], ["1e3", "20"], "k.lt.2", [0]),
    "stamp": (
        ["2031-04-30", "2031-05-01%2008%3A00%3A00"],
        ["2031-04-30", "2031-05-01 08:00:00"],
        "k=2031-05-01T08:00:00",
        [1],
    ),
    "instant": (
        ["2031-05-01T08:00:00Z", "2031-05-01T09:00:00+02:00"],
        ["2031-05-01T08:00:00Z", "2031-05-01T09:00:00+02:00"],
        "k.lt.2031-05-01T07:30:00Z",
        [1],
    ),
    "boolean": (["False", "TRUE"], ["False", "TRUE"], "k=true", [1]),
    "two_truths": (["True", "true"], ["True", "true"], "k=true", [1]),
    "null_word": (["2.5", "12", "NULL"], ["2.5", "12", ""], "k.is.null", [2]),
    "null_name": (["Miller", "NULL"], ["Miller", "NULL"], "k=NULL", [1]),
    "null": (["1", "__HIVE_DEFAULT_PARTITION__"], ["1", ""], "k.is.null", [1]),
}


@pytest.mark.parametrize("rule", ["schema=union", "schema=last"])
def test_partition_types(rule, tmp_path, mount):
    for table, (values, *_) in PARTITIONS.items():
        write_files(tmp_path / table, {f"k={value}/0": ids(i) for i, value in enumerate(values)})
    view = mount(tmp_path, "-o", rule)
    for table, (_, printed, segment, kept) in PARTITIONS.items():
        assert view.text(f"{table}/data.csv") == "id,k\n" + "".join(
            f"{i},{text}\n" for i, text in enumerate(printed)
        )
        for steps in only("constant"), "@off.all":
            assert view.text(f"{table}/{segment}/{steps}/@cols.id/data.csv") == rows(*kept), table


def test_partition_layouts(tmp_path, mount):
    price = pa.array([1.5], pa.float32())
    files = {
        "uneven/a%20b=1/plain/c=x/0": ids(0),
        "uneven/c=y/0": ids(1),
        "uneven/z=1.parquet": ids(2),
        "stored/price=1.5/0": {"price": price, "id": [0]},
        "stored/price=2/0": ids(1),
        "misfit/price=1.5/0": {"price": price, "id": [0]},
        "misfit/price=dear/0": ids(1),
        "twice/k=1/k=2/0": ids(0),
    }
    write_files(tmp_path, files)
    view = mount(tmp_path)
    assert view.text("uneven/data.csv") == "id,a b,c\n0,1,x\n1,,y\n2,,\n"
    assert view.text("stored/data.csv") == "price,id\n1.5,0\n2.0,1\n"
    for table, culprit in ("misfit", "price=dear/0"), ("twice", "k=1/k=2"):
        code, line = view.failure(f"{table}/data.csv")
        assert code == errno.EIO and culprit in line


def test_changes_are_seen(tmp_path, mount):
    write_files(tmp_path, {"t/k=1/a.parquet": ids(1)})
    view = mount(tmp_path, "-o", "refresh=0")
    assert view.text("t/data.csv") == "id,k\n1,1\n"
    write_files(tmp_path, {"t/k=0x/b": {"id": [0.5], "new": ["x"]}})
    assert view.text("t/data.csv") == "id,new,k\n0.5,x,0x\n1.0,,1\n"
    write_files(tmp_path, {"t/k=1/a.parquet": ids(2)})
    shutil.rmtree(tmp_path / "t/k=0x")
    assert view.text("t/data.csv") == "id,k\n2,1\n"
    future = 4_000_000_000
    os.utime(tmp_path / "t/k=1", (future, future))
    assert (view / "t/data.csv").stat().st_mtime == future


def link_partitions(table, partitions, files_each):
    """Returns the size of each file."""
    write_files(table, {"_seed.parquet": ids(7)})
    for k in range(partitions):
        os.mkdir(f"{table}/k={k}")
        for i in range(files_each):
            os.link(f"{table}/_seed.parquet", f"{table}/k={k}/{i}.parquet")
    return (table / "_seed.parquet").stat().st_size


def test_footers_are_read_once_and_data_only_where_it_matches(tmp_path, mount):
    size = link_partitions(tmp_path / "t", 1000, 10)
    view = mount(tmp_path, "-o", "refresh=0")
    assert view.text("t/k=5/count.txt") == "10\n"
    before = view.proc("io", "rchar")
    assert view.text("t/k=6/data.csv") == "id,k\n" + "7,6\n" * 10
    assert view.proc("io", "rchar") - before < 100 * size
    report = view.explain("t/k=6")
    assert (report["files"]["total"], report["files"]["scanned"]) == (10_000, 10)

    write_files(tmp_path, {"t/k=7/new.parquet": ids(8)})
    before = view.proc("io", "rchar")
    assert view.text("t/k=7/data.csv") == "id,k\n" + "7,7\n" * 10 + "8,7\n"
    assert view.proc("io", "rchar") - before < 100 * size


def test_more_files_than_descriptors_or_footers_that_fit(tmp_path, mount):
    link_partitions(tmp_path / "t", 20, 1000)
    view = mount(
        tmp_path,
        "-o",
        "memory_limit=32M,refresh=600",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)),
    )
    assert view.text("t/stream.csv") == "id,k\n" + "".join(f"7,{k}\n" * 1000 for k in range(20))
    assert IS_SANITIZED or view.proc("status", "VmHWM") < (32 + 32) * 1024


def test_wide_files_unite(tmp_path):
    names = [f"c{i}" for i in range(5000)]
    write_files(
        tmp_path, {"t/a": dict.fromkeys(names, [1]), "t/b": dict.fromkeys(reversed(names[1:]), [2.5])}
    )
    assert cat(tmp_path, "t/@cols.c0,c4999/data.csv") == b"c0,c4999\n1,1.0\n,2.5\n"


def test_partition_column_limit(tmp_path):
    write_files(tmp_path, {"_seed": ids(1)})
    for i in range(1001):
        (tmp_path / f"t/k{i}=1").mkdir(parents=True)
        os.link(tmp_path / "_seed", tmp_path / f"t/k{i}=1/0")
    assert b"1000 partition columns" in run("cat", tmp_path, "t/count.txt", check=False).stderr
    shutil.rmtree(tmp_path / "t/k0=1")
    assert cat(tmp_path, "t/count.txt") == b"1000\n"


def test_file_limit(tmp_path):
    link_partitions(tmp_path / "thousand", 1, 1000)
    write_files(tmp_path, {"t/one_too_many.parquet": ids(1)})
    for i in range(1000):
        (tmp_path / f"t/{i}").symlink_to("../thousand")
    assert b"limit of 1000000 files" in run("cat", tmp_path, "t/count.txt", check=False).stderr
