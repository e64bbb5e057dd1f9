"""How data.parquet is cut into row groups, which of them are copied, and that its bytes never vary."""

import io
import os

import duckdb
import numpy as np
import parquet_craft as craft
import parquet_inspect
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from directories import write_files
from harness import SEED, cat, run
from parquet_checks import assert_described_exactly, drifting_table, read


def group_rows(data):
    return [group[3] for group in parquet_inspect.footer(data)[4]]


def copied_leaves(data, source):
    """For each leaf, whether all its pages stand in the source's bytes too."""
    leaves = range(len(parquet_inspect.footer(data)[7]))
    return [all(pages in source for pages in parquet_inspect.stored_bytes(data, leaf)) for leaf in leaves]


@pytest.fixture(scope="module")
def drifting():
    return drifting_table()


LAYOUTS = {
    "page index": {"write_page_index": True},
    "statistics in headers": {},
    "version 2": {"data_page_version": "2.0", "use_dictionary": False},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_whole_row_groups_are_copied_and_indexed(layout, drifting, tmp_path):
    write_files(
        tmp_path, {"t.parquet": drifting}, row_group_size=30_000, max_rows_per_page=7000, **LAYOUTS[layout]
    )
    data = cat(tmp_path, "t/data.parquet")
    assert all(copied_leaves(data, (tmp_path / "t.parquet").read_bytes()))
    assert_described_exactly(data, drifting)


def test_copies_stand_between_encoded_groups(drifting, tmp_path):
    write_files(tmp_path, {"t.parquet": drifting}, row_group_size=20_000)
    data = cat(tmp_path, "t/id.ge.15000/@limit.50000/@cols.word,id/data.parquet")
    assert group_rows(data) == [5000, 20_000, 20_000, 5000]
    assert_described_exactly(data, drifting[15_000:65_000].select(["word", "id"]))


def test_duckdb_files_are_copied(drifting, tmp_path):
    table = drifting.drop_columns(["down", "real", "word"])
    duckdb.from_arrow(table).write_parquet(str(tmp_path / "t.parquet"))
    data = cat(tmp_path, "t/data.parquet")
    assert all(copied_leaves(data, (tmp_path / "t.parquet").read_bytes()))
    assert read(data).equals(table)


def test_nested_columns_are_copied_where_their_rows_are_known(tmp_path):
    table = pa.table({"x": [[{"a": row, "b": str(row)}] * (row % 3) for row in range(5000)]})
    for has_index in (True, False):
        write_files(tmp_path, {"t.parquet": table}, max_rows_per_page=1000, write_page_index=has_index)
        data = cat(tmp_path, "t/data.parquet")
        assert copied_leaves(data, (tmp_path / "t.parquet").read_bytes()) == [has_index] * 2
        assert read(data).equals(table)
        (tmp_path / "out.parquet").write_bytes(data)
        assert cat(tmp_path, "out/x.a.eq.4001/data.csv") == cat(tmp_path, "t/x.a.eq.4001/data.csv")


def test_columns_that_differ_are_encoded_beside_the_copies(tmp_path):
    ids = np.arange(3000)
    required = pa.schema([("id", pa.int64()), pa.field("some", pa.int64(), False), ("wider", pa.int32())])
    files = {
        "t/p=1/a.parquet": pa.table([ids, ids, ids], required),
        "t/p=2/a.parquet": {"wider": ids + 2**40, "id": ids},
    }
    write_files(tmp_path, files)
    data = cat(tmp_path, "t/data.parquet")
    assert (
        copied_leaves(data, b"".join((tmp_path / name).read_bytes() for name in files))
        == [True] + [False] * 3
    )
    assert read(data).to_pydict() == {
        "id": [*ids, *ids],
        "some": [*ids] + [None] * 3000,
        "wider": [*ids, *ids + 2**40],
        "p": [1] * 3000 + [2] * 3000,
    }


def test_nothing_is_copied_beside_too_much_to_encode(tmp_path):
    noise = np.random.default_rng(SEED).bytes(16_000_000)
    table = pa.table({"id": range(16_000), "x": [noise[at : at + 1000] for at in range(0, len(noise), 1000)]})
    write_files(tmp_path, {"t.parquet": table}, write_statistics=["id"])
    data = cat(tmp_path, "t/data.parquet")
    assert len(group_rows(data)) > 1 and read(data).equals(table)


UNFIT = {
    "no statistics": {},
    "bounds in signed order": {"writer": "parquet-mr version 1.8.0"},
    "no column order": {"order": None},
}


@pytest.mark.parametrize("case", UNFIT)
def test_bounds_that_cannot_be_believed_are_made_afresh(case, tmp_path):
    page = craft.page(craft.sized(*[b"a", "é".encode()] * 600), 1200)
    chunk = craft.Chunk([page], craft.statistics(b"x", b"y", 0) if UNFIT[case] else None)
    leaf = craft.leaf("x", craft.BYTE_ARRAY, converted=craft.UTF8)
    path = craft.write(tmp_path / "t.parquet", [leaf], [chunk], **UNFIT[case])
    stated = (
        pq.read_metadata(io.BytesIO(cat(path, "t/@codec.none/data.parquet")))
        .row_group(0)
        .column(0)
        .statistics
    )
    assert (stated.min, stated.max) == ("a", "é")


def test_julian_dates_are_not_copied(tmp_path):
    table = pa.table({"day": pa.array([-200_000] * 2000, pa.date32())})
    spark = {"org.apache.spark.version": "3.5.0", "org.apache.spark.legacyDateTime": ""}
    write_files(tmp_path, {"t.parquet": table.replace_schema_metadata(spark)})
    data = cat(tmp_path, "t/data.parquet")
    # In the 15th century the calendars are nine days apart.
    assert read(data)["day"].cast(pa.int32()).unique().to_pylist() == [-200_009]


def test_a_copied_page_is_checked(drifting, tmp_path):
    write_files(tmp_path, {"t.parquet": drifting[:5000]}, write_page_checksum=True)
    damaged = bytearray((tmp_path / "t.parquet").read_bytes())
    damaged[1000] ^= 1
    (tmp_path / "t.parquet").write_bytes(damaged)
    done = run("cat", tmp_path, "t/data.parquet", check=False)
    assert done.returncode == 1 and b"checksum" in done.stderr and b"t.parquet" in done.stderr


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """60 MB that do not compress: a file of one large row group, then files of several."""
    root, rng = tmp_path_factory.mktemp("lake"), np.random.default_rng(SEED)
    start = 0
    for part, rows, group in [(0, 700_000, 700_000), *((part, 200_000, 50_000) for part in (1, 2, 3))]:
        columns = {"id": np.arange(start, start + rows), "k": rng.integers(0, 10, rows)}
        columns |= {name: rng.random(rows) for name in "abcde"}
        write_files(root, {f"t/p={part}/f.parquet": columns}, row_group_size=group, use_dictionary=["k"])
        start += rows
    return root


def test_survivors_are_gathered(lake):
    assert len(group_rows(cat(lake, "t/k.eq.3/a.lt.0.5/data.parquet"))) == 1
    *full, _ = group_rows(cat(lake, "t/k.lt.4/data.parquet"))
    assert len(full) > 1 and min(full) > 80_000


def test_small_files_are_gathered(tmp_path):
    write_files(tmp_path, {f"t/{number}.parquet": {"x": [number] * 10} for number in range(30)})
    assert group_rows(cat(tmp_path, "t/data.parquet")) == [300]


def test_a_wide_table_gets_useful_groups_within_the_budget(tmp_path, mount):
    rng = np.random.default_rng(SEED)
    table = pa.table({f"c{number}": rng.random(3000) for number in range(1000)})
    write_files(tmp_path, {"t.parquet": table}, use_dictionary=False)
    data = mount(tmp_path, "-o", "threads=2,memory_limit=64M").read("t/@codec.none/data.parquet")
    assert group_rows(data)[0] > 1000 and read(data).equals(table)


def test_rows_larger_than_estimated_are_cut_into_more_groups(tmp_path):
    rng = np.random.default_rng(SEED)
    stem = rng.bytes(2000)
    table = pa.table({"x": [stem + row.to_bytes(4) for row in range(15_000)]})
    options = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY", "data_page_size": 5000}
    write_files(tmp_path, {"t.parquet": table}, **options)
    data = cat(tmp_path, "t/@codec.none/data.parquet")
    assert len(group_rows(data)) > 1 and read(data).equals(table)


@pytest.mark.parametrize("view", ["k.ne.3/p.ne.2", "p.ne.1/id.ge.0", "k.lt.5/@offset.9/@limit.400000"])
def test_the_bytes_never_vary(view, lake, mount):
    data = cat(lake, f"t/{view}/data.parquet")
    assert read(data).num_rows == int(cat(lake, f"t/{view}/count.txt"))
    assert mount(lake, "-o", "threads=1").read(f"t/{view}/@off.all/data.parquet") == data
    small = mount(lake, "-o", "threads=2,memory_limit=64M") / f"t/{view}/data.parquet"
    assert small.stat().st_size == len(data)
    with small.open("rb") as file:
        for offset in range(len(data) - 5000, 0, -7_000_000):
            assert os.pread(file.fileno(), 5000, offset) == data[offset : offset + 5000]
        assert file.read() == data


def test_sizing_a_table_reads_little_of_it(lake, mount):
    view = mount(lake, "-o", "memory_limit=16M")
    size = (view / "t/data.parquet").stat().st_size
    assert size > 50_000_000 and view.proc("io", "rchar") < size / 3


def test_the_first_bytes_need_no_scan_of_the_table(lake, mount):
    view = mount(lake, "-o", "threads=2")
    descriptor = os.open(view / "t/k.ne.3/data.parquet", os.O_RDONLY)  # open() would ask for the size
    first = os.read(descriptor, 100)
    os.close(descriptor)
    assert first.startswith(b"PAR1")
    assert view.proc("io", "rchar") < 35_000_000
