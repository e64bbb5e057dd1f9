"""@sort and @distinct. Python's stable sort, numpy or pyarrow gives the expected rows."""

import errno
import io
import json
import math
import os
import random
import subprocess
from decimal import Decimal

import numpy as np
import orc_craft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from directories import write_files
from every_type import every_type
from harness import IS_SANITIZED, SEED, cat, run
from orc_craft import Column
from parquet_checks import read

ROWS = 3000
CHOICES = {
    "small": (pa.int8(), [-128, -1, 0, 1, 127]),
    "large": (
        pa.int64(),
        [sign * 2**bits + step for sign in (-1, 1) for bits in range(63) for step in (-1, 0)],
    ),
    "unsigned": (pa.uint64(), [0, 237, 238, 2**63 - 1, 2**63, 2**64 - 1]),
    "real": (pa.float64(), [-math.inf, -1.5, -5e-324, -0.0, 0.0, 5e-324, 2.0, math.inf, math.nan]),
    "wide": (
        pa.decimal128(30, 1),
        [Decimal(sign * 10**digits) for sign in (-1, 1) for digits in (0, 19, 25)],
    ),
    "wider": (pa.decimal256(60, 0), [Decimal(-(10**50)), Decimal(-1), Decimal(256), Decimal(10**50)]),
    "word": (pa.string(), ["", "\0", "\0\0", "\0\1", "B", "a", "a\0", "ab", "é", "x" * 70, "x" * 70 + "a"]),
    "blob": (pa.binary(), [b"", b"\0", b"\xff", b"\xff\xff", b"\xfe\0"]),
    "flag": (pa.bool_(), [False, True]),
}


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """A directory with the table t, in row groups whose `drift` rises; and its rows."""
    rng = random.Random(SEED)
    columns = {
        name: pa.array(rng.choices([*values, None], k=ROWS), kind) for name, (kind, values) in CHOICES.items()
    }
    table = pa.table(
        {"id": range(ROWS), "drift": [i // 50 + rng.randrange(9) for i in range(ROWS)], **columns}
    )
    root = tmp_path_factory.mktemp("lake")
    write_files(root, {"t/a.parquet": table[:1000], "t/b.parquet": table[1000:]}, row_group_size=170)
    return root, table.to_pylist()


def in_order(rows, keys):
    for key in reversed(keys):
        name = key.lstrip("-")
        values = [row for row in rows if row[name] is not None and row[name] == row[name]]
        nans = [row for row in rows if row[name] != row[name]]
        nulls = [row for row in rows if row[name] is None]
        rows = sorted(values, key=lambda row, name=name: row[name], reverse=key != name) + nans + nulls
    return rows


def first_of_each(rows, columns):
    return list(dict.fromkeys(tuple(repr(row[name]) for name in columns) for row in rows))


def printed(data):
    return [tuple(map(repr, row.values())) for row in read(data).to_pylist()]


def numbers(text):
    return np.array(text.split()[1:], np.int64)


def test_random_views(lake, mount):
    root, all_rows = lake
    view, rng, names = mount(root), random.Random(SEED), ["drift", *CHOICES]
    for _ in range(250):
        keys = [rng.choice(["", "-"]) + name for name in rng.sample(names, rng.choice([0, 1, 1, 2, 3]))]
        is_distinct = not keys or rng.random() < 0.3
        columns = rng.sample(names, rng.randint(1, 3)) + ([] if is_distinct else ["id"])
        least = rng.choice([0, 0, 1500, ROWS])
        offset, limit = rng.choice([0, 0, 3, 700, 2 * ROWS]), rng.choice([None, None, 0, 1, 10, 400, ROWS])
        segments = [f"id.ge.{least}", f"@cols.{','.join(columns)}", f"@offset.{offset}"]
        segments += [f"@sort.{','.join(keys)}"] * bool(keys) + ["@distinct"] * is_distinct
        segments += [f"@limit.{limit}"] * (limit is not None) + ["@off.all"] * (rng.random() < 0.2)
        rng.shuffle(segments)
        path = "/".join(["t", *segments, "data.parquet"])
        assert (
            printed(view.read(path))
            == first_of_each(in_order(all_rows[least:], keys), columns)[offset:][:limit]
        ), path


def test_every_type_comes_back(tmp_path):
    table = every_type(600)
    write_files(tmp_path, {"t.parquet": table, "reversed.parquet": table.take(list(range(599, -1, -1)))})
    for file in ("data.csv", "data.jsonl"):
        assert cat(tmp_path, f"t/@sort.-id/{file}") == cat(tmp_path, f"reversed/{file}")
        assert cat(tmp_path, f"t/@distinct/{file}") == cat(tmp_path, f"t/{file}")
    assert read(cat(tmp_path, "t/@sort.-id/data.parquet")).equals(
        pq.read_table(tmp_path / "reversed.parquet")
    )


def test_what_parquet_cannot_hold_comes_back(tmp_path):
    root = orc_craft.table(
        Column("id", orc_craft.INT, [[2, 1, 0]]),
        Column(
            "u",
            orc_craft.UNION,
            [[0, None, 1]],
            [Column("a", orc_craft.INT, [[7]]), Column("b", orc_craft.STRING, [[b"x"]])],
        ),
        Column("s", orc_craft.STRUCT, [[True, True, None]]),
        Column(
            "m",
            orc_craft.MAP,
            [[2, 0, None]],
            [Column("k", orc_craft.INT, [[1, None]]), Column("v", orc_craft.INT, [[2, 3]])],
        ),
        Column("at", orc_craft.INSTANT, [[(0, 0), (10**11, 0), (-(10**11), 0)]]),
    )
    path = orc_craft.write(tmp_path / "t.orc", root)
    rows = cat(path, "t/data.jsonl").splitlines()
    assert cat(path, "t/@sort.id/data.jsonl").splitlines() == rows[::-1]
    assert cat(path, "t/@sort.-at/data.jsonl").splitlines() == [rows[1], rows[0], rows[2]]


def test_columns_with_one_name(tmp_path):
    pq.write_table(pa.table([[2, 1], ["a", "b"], [0.5, 1.5]], ["id", "x", "x"]), tmp_path / "t.parquet")
    assert cat(tmp_path, "t/@sort.id/data.csv") == b"id,x,x\n1,b,1.5\n2,a,0.5\n"


def test_partition_values_sort_by_value_and_print_as_written(tmp_path):
    write_files(tmp_path, {f"t/rate={rate}/a.parquet": {"n": [1, 2]} for rate in ("010", "09", "002", "100")})
    assert cat(tmp_path, "t/n=1/@cols.rate/@sort.rate/data.csv").split()[1:] == [
        b"002",
        b"09",
        b"010",
        b"100",
    ]
    assert cat(tmp_path, "t/@sort.-rate,-n/@limit.3/data.csv").split()[1:] == [b"2,100", b"1,100", b"2,010"]


def test_keys_and_columns_that_no_file_stores(tmp_path):
    kind = pa.map_(pa.string(), pa.int8())
    maps = {"a": [[("k", 3)], []], "b": [[("k", 1)], [("k", 2)]]}
    write_files(tmp_path, {f"t/{name}.parquet": {"m": pa.array(rows, kind)} for name, rows in maps.items()})
    rows = cat(tmp_path, "t/@cols._file,m.k/@sort.m.k/@header.no/data.csv").split()
    assert rows == [b"b.parquet,1", b"b.parquet,2", b"a.parquet,3", b"a.parquet,"]
    assert cat(tmp_path, "t/@cols.m.k/@sort.-_file/@limit.3/@header.no/data.csv") == b"1\n2\n3\n"


def test_nested_values_are_distinct_by_content(tmp_path):
    values = [[1, 2], [], None, [None], [1], [1, 2], [], None, [2, 1], [None]]
    write_files(tmp_path, {"t.parquet": {"x": values}})
    rows = [json.loads(line)["x"] for line in cat(tmp_path, "t/@distinct/data.jsonl").splitlines()]
    assert rows == [[1, 2], [], None, [None], [1], [2, 1]]
    assert b"has no order" in run("cat", tmp_path, "t/@sort.x/data.csv", check=False).stderr


def test_distinct_compares_rows_as_printed(tmp_path):
    days = pa.array([20000, 20001, 21000], pa.int32()).cast(pa.date32())
    write_files(tmp_path, {"t.parquet": {"x": [1.04, 0.96, 1.06], "day": days}})
    assert cat(tmp_path, "t/@cols.x/@round.1/@distinct/data.csv") == b"x\n1.0\n1.1\n"
    assert cat(tmp_path, "t/@cols.day/@date.YYYY/@distinct/data.csv") == b"day\n2024\n2027\n"


def damage_row_groups(path, groups, columns):
    data, metadata = bytearray(path.read_bytes()), pq.read_metadata(path)
    for chunk in (metadata.row_group(group).column(column) for group in groups for column in columns):
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        data[start : start + chunk.total_compressed_size] = b"\xff" * chunk.total_compressed_size
    path.write_bytes(data)


def test_a_limit_reads_only_what_can_win(tmp_path):
    rising = np.arange(20_000)
    write_files(tmp_path, {"t.parquet": {"k": rising, "other": -rising}}, row_group_size=1000)
    damage_row_groups(tmp_path / "t.parquet", range(16), [0])
    damage_row_groups(tmp_path / "t.parquet", range(19), [1])
    assert cat(tmp_path, "t/@sort.-k/@limit.2/data.csv") == b"k,other\n19999,-19999\n19998,-19998\n"
    assert cat(tmp_path, "t/@cols.k/@distinct/@sort.-k/@limit.1/data.csv") == b"k\n19999\n"
    for path in ("t/@sort.-k/@limit.2/@off.stats", "t/@sort.k/@limit.2", "t/@sort.-k"):
        assert run("cat", tmp_path, f"{path}/data.csv", check=False).returncode == 1


def test_a_limit_ends_distinct_early(tmp_path):
    write_files(tmp_path, {"t.parquet": {"k": np.arange(20_000) // 400}}, row_group_size=1000)
    damage_row_groups(tmp_path / "t.parquet", range(8, 20), [0])
    assert list(numbers(cat(tmp_path, "t/@distinct/@limit.9/data.csv"))) == list(range(9))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A directory with a table t that is several times a budget of 24 MiB as records; and its keys."""
    root, keys = tmp_path_factory.mktemp("large"), np.random.default_rng(SEED).integers(0, 400_000, 1_200_000)
    write_files(root, {"t.parquet": {"k": keys, "row": np.arange(len(keys))}})
    return root, keys


SMALL_BUDGET = ("-o", "memory_limit=24M")


def test_beyond_memory(large, mount, tmp_path):
    root, keys = large
    stamp = root.stat().st_mtime_ns
    view = mount(root, *SMALL_BUDGET, env={"TMPDIR": str(root)})
    order = np.argsort(-keys, kind="stable")
    assert np.array_equal(numbers(view.read("t/@sort.-k/@cols.row/data.csv")), order)
    assert np.array_equal(
        numbers(view.read("t/@sort.-k/@cols.row/@offset.9/@limit.300000/data.csv")), order[9:300009]
    )
    firsts = np.sort(np.unique(keys, return_index=True)[1])
    assert np.array_equal(numbers(view.read("t/@cols.k/@distinct/data.csv")), keys[firsts])
    assert IS_SANITIZED or view.proc("status", "VmHWM") < (24 + 32) * 1024
    assert root.stat().st_mtime_ns == stamp and os.listdir(root) == ["t.parquet"]


@pytest.mark.parametrize("kind", [pa.int64(), pa.float64(), pa.string()], ids=str)
def test_the_top_rows_of_large_row_groups(kind, tmp_path):
    rng, rows = np.random.default_rng(SEED), 200_000
    values = rng.integers(-30_000, 30_000, rows) + np.arange(rows) // 8
    table = pa.table({"k": pa.array(values, mask=rng.random(rows) < 0.1).cast(kind), "row": np.arange(rows)})
    write_files(tmp_path, {"t.parquet": table}, row_group_size=30_000)
    for key, direction in (("k", "ascending"), ("-k", "descending")):
        order = table.sort_by([("k", direction)])["row"].to_numpy()
        for limit in (1, 10, 3000):
            top = numbers(cat(tmp_path, f"t/@sort.{key}/@cols.row/@offset.2/@limit.{limit}/data.csv"))
            assert np.array_equal(top, order[2:][:limit])


def test_the_bytes_depend_on_neither_threads_nor_budget(large):
    root, _ = large
    settings = ["threads=1", "threads=5,memory_limit=40M"]
    first, second = (cat(root, "t/row.lt.700000/@sort.k/data.parquet", "-o", setting) for setting in settings)
    assert first == second and pq.read_metadata(io.BytesIO(first)).num_rows == 700_000


def test_rows_in_order_and_few_rows_need_no_temporary_file(large, tmp_path):
    root, keys = large
    nowhere = {"TMPDIR": str(tmp_path / "missing")}
    assert len(numbers(cat(root, "t/@sort.row,-k/@cols.k/@offset.5/data.csv", env=nowhere))) == len(keys) - 5
    assert list(numbers(cat(root, "t/@sort.k/@limit.3/@cols.k/data.csv", env=nowhere))) == sorted(keys)[:3]
    done = run("cat", root, "t/@sort.k/data.csv", env=nowhere, check=False)
    assert done.returncode == 1 and b"temporary file" in done.stderr and b"missing" in done.stderr


def test_order_within_each_row_group_is_not_enough(tmp_path):
    write_files(tmp_path, {"t.parquet": {"k": [*range(130), 128]}}, row_group_size=1)
    assert list(numbers(cat(tmp_path, "t/@sort.k/data.csv"))) == [*range(129), 128, 129]


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk takes root")
@pytest.mark.parametrize("budget", ["24M", "512M"], ids=["the runs", "the result"])
def test_a_full_disk_is_an_error(budget, large, mount, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", tmp_path], check=True)
    try:
        view = mount(large[0], "-o", f"memory_limit={budget}", env={"TMPDIR": str(tmp_path)})
        number, message = view.failure("t/@sort.k/data.csv")
        assert number == errno.EIO and "No space left" in message
        assert view.text("t/row.lt.2/@cols.row/@sort.-row/data.csv") == "row\n1\n0\n"
        view.close()
    finally:
        subprocess.run(["umount", "-l", tmp_path], check=True)
