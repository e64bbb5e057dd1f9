"""cache_dir with tables of many files: a later process opens few of them, and gives the same bytes."""

import json
import os
import random
import subprocess

import pyarrow as pa
import pytest
from harness import BINARY, SEED, cat, run
from kept_tables import bytes_read_by, check_file, csv_of_rows, put, rows_of
from lake_craft import Delta, write

COUNT = 600


@pytest.fixture
def option(tmp_path):
    return "-o", f"cache_dir={tmp_path / 'cache'}"


def name_of(number):
    return f"p={number // 10}/{number}.parquet"


@pytest.fixture
def files(tmp_path):
    files = [rows_of(number, 3) for number in range(COUNT)]
    for number, rows in enumerate(files):
        put(tmp_path / "source/t" / name_of(number), rows)
    return files


@pytest.fixture
def footers_read(tmp_path, files, option, mount):
    """Counts the table's rows on a new mount, and tells roughly how many files that read."""

    def measure():
        view = mount(tmp_path / "source", *option)
        count = f"{sum(map(len, files))}\n".encode()
        read_bytes = bytes_read_by(view, lambda: check_file(view / "t/count.txt", count))
        view.close()
        return read_bytes / (tmp_path / "source/t" / name_of(0)).stat().st_size

    return measure


def test_only_the_footers_near_a_change_are_read_again(tmp_path, files, footers_read):
    assert footers_read() > COUNT * 0.9
    assert footers_read() < COUNT / 10
    path = tmp_path / "source/t" / name_of(COUNT - 20)
    before = path.stat()
    files[COUNT - 20] = rows_of(1, 2)
    put(path, files[COUNT - 20])
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert footers_read() < COUNT / 2
    files.append(rows_of(2, 7))
    put(tmp_path / "source/t" / name_of(COUNT), files[-1])
    assert footers_read() < COUNT / 2
    assert footers_read() < COUNT / 10


def test_a_lake_is_sized_without_its_footers(tmp_path, files, option, mount):
    table = Delta(tmp_path / "lake/t", {"id": "long", "k": "long", "word": "string"})
    added = [table.file(f"{i:03}.parquet", pa.Table.from_pylist(rows)) for i, rows in enumerate(files)]
    table.commit(*added)
    read_bytes = []
    for _ in range(2):
        view = mount(tmp_path / "lake", *option)
        read_bytes.append(bytes_read_by(view, (view / "t/data.csv").stat))
        check_file(view / "t/data.csv", csv_of_rows([row for rows in files for row in rows]))
    assert read_bytes[1] < read_bytes[0] / 4


def put_any(rng, folder, number):
    """Files of either format and of several schemas, with any number of regions; or no data."""
    rows = rows_of(rng.randrange(1000), rng.randrange(1, 9))
    rows = [row | {"more": 1} for row in rows] if rng.random() < 0.2 else rows
    columns, path = pa.Table.from_pylist(rows), folder / f"{number:03}.data"
    kind = rng.choice(["parquet"] * 6 + ["orc", "orc", "no rows", "text"])
    if kind == "orc":
        write(path.with_suffix(".orc"), columns)
        path.with_suffix(".orc").rename(path)
    elif kind == "text":
        write(path, b"no table")
    else:
        write(path, columns.slice(0, 0) if kind == "no rows" else columns, row_group_size=rng.randrange(1, 5))
    return rows if kind in ("parquet", "orc") else []


def test_files_of_every_kind_come_back_as_they_are(tmp_path, option):
    rng, source = random.Random(SEED), tmp_path / "source"
    files = {number: put_any(rng, source / "t", number) for number in range(200)}
    for _ in range(3):
        rows = [row for number in sorted(files) for row in files[number]]
        for least in range(2):
            expected = csv_of_rows([row for row in rows if row["k"] > least], ("id", "more"))
            assert cat(source, f"t/k>{least}/@cols.id,more/data.csv", *option) == expected
        for report in ("schema.json", "layout.txt"):
            assert cat(source, f"t/{report}", *option) == cat(source, f"t/{report}")
        kept, fresh = (json.loads(cat(source, "t/k=1/explain.json", *flags)) for flags in (option, ()))
        assert (kept["files"], kept["rows"]) == (fresh["files"], fresh["rows"])
        number = rng.randrange(220)
        files[number] = put_any(rng, source / "t", number)


def test_a_damaged_file_fails_each_time(tmp_path, files, option):
    (tmp_path / "source/t" / name_of(305)).write_bytes(b"PAR1 and no footer")
    for _ in range(2):
        done = run("cat", *option, tmp_path / "source", "t/count.txt", check=False)
        assert done.returncode and name_of(305).encode() in done.stderr
        assert cat(tmp_path / "source", "t/p=31/count.txt", *option) == b"30\n"


def test_the_file_that_gives_the_others_their_schema_may_fail(tmp_path, files, option):
    source = tmp_path / "source"
    cat(source, "t/count.txt", *option)
    failing = [
        "strace",
        "-f",
        "-o",
        os.devnull,
        "-P",
        source / "t" / name_of(0),
        "-e",
        "inject=openat:error=EIO",
    ]
    env = os.environ | {"LSAN_OPTIONS": "detect_leaks=0"}  # the leak check cannot run under a tracer

    def count(view):
        command = [*failing, BINARY, "cat", *option, source, f"{view}/count.txt"]
        return subprocess.run(command, capture_output=True, env=env).stdout

    assert (count("t/p=0"), count("t/p=1")) == (b"", b"30\n")
