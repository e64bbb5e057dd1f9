"""data.parquet as other readers see it: types, values, statistics and page indexes."""

import io
import json
import math
import random
import struct
import uuid
import zlib
from datetime import date, datetime

import duckdb
import numpy as np
import orc_craft
import parquet_craft
import parquet_inspect
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from directories import write_files
from every_type import every_type
from harness import SEED, cat, only, run
from orc_craft import Column
from parquet_checks import assert_described_exactly, drifting_table, read


def encoded(tmp_path, columns, view="", **options):
    """The columns through the writer. The source's codec is one that is never copied."""
    write_files(tmp_path, {"t.parquet": columns}, compression="lz4", **options)
    return cat(tmp_path, f"t/{view}data.parquet")


@pytest.fixture(scope="module")
def typed():
    return every_type(1200)


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "none"])
def test_pyarrow_reads_every_type(codec, typed, tmp_path):
    data = encoded(tmp_path, typed, f"@codec.{codec}/", row_group_size=500)
    assert read(data).equals(pq.read_table(tmp_path / "t.parquet"))
    metadata = pq.read_metadata(io.BytesIO(data))
    assert metadata.num_row_groups == 1
    assert metadata.row_group(0).column(0).compression == codec.upper().replace("NONE", "UNCOMPRESSED")
    assert metadata.created_by.startswith("sievefs version ")


@pytest.mark.parametrize("has_hints", [True, False])
def test_other_readers_see_what_they_see_in_the_source(has_hints, typed, tmp_path):
    data = encoded(tmp_path, typed, store_schema=has_hints, store_decimal_as_integer=has_hints)
    source, output = tmp_path / "t.parquet", tmp_path / "out.parquet"
    output.write_bytes(data)
    assert (b"ARROW:schema" in data) == has_hints
    assert read(data).equals(pq.read_table(source))
    before, after = (duckdb.read_parquet(str(path)).to_arrow_table() for path in (source, output))
    assert after.equals(before)
    assert cat(output, "out/data.csv") == cat(source, "t/data.csv")
    assert json.loads(cat(output, "out/schema.json")) == json.loads(
        cat(source, "t/schema.json").replace(b'"t"', b'"out"')
    )


@pytest.mark.filterwarnings("ignore:Extension type")
def test_polars_reads_every_type_that_it_has(typed, tmp_path):
    table = typed.select([f.name for f in typed.schema if not pa.types.is_decimal256(f.type)])
    data = encoded(tmp_path, table)
    after, before = polars.read_parquet(data), polars.read_parquet(tmp_path / "t.parquet")
    assert after.schema == before.schema
    assert after.to_arrow().equals(before.to_arrow())


def test_views_without_rows_keep_their_types(typed, tmp_path):
    for view in ("id.lt.0/", "@limit.0/"):
        assert read(encoded(tmp_path, typed, view)).equals(pq.read_table(tmp_path / "t.parquet")[:0])


def test_every_half_float_keeps_its_bits(tmp_path):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = np.append(halves[~np.isnan(halves)], np.float16("nan"))
    assert read(encoded(tmp_path, {"x": halves}))["x"].to_numpy().tobytes() == halves.tobytes()


def test_struct_fields_become_columns(tmp_path):
    kind = pa.struct([("a", pa.int32(), False), ("b", pa.list_(pa.string()))])
    column = pa.array([{"a": 1, "b": ["x"]}, None, {"a": 3, "b": None}], kind)
    data = encoded(tmp_path, {"s": column}, "@cols.s.b,s.a/")
    assert read(data).to_pydict() == {"s.b": [["x"], None, None], "s.a": [1, None, 3]}


def test_intervals_enums_and_uuids_as_duckdb_writes_them(tmp_path):
    rows = duckdb.sql(f"""select to_months(i::int) + to_days(2) + to_milliseconds(i) as span,
        '{uuid.UUID(int=2**127 + 5)}'::uuid as id from range(50) t(i)""")
    rows.write_parquet(str(tmp_path / "t.parquet"))
    (tmp_path / "out").write_bytes(cat(tmp_path, "t/data.parquet"))
    assert duckdb.read_parquet(str(tmp_path / "out")).fetchall() == rows.fetchall()

    leaf = parquet_craft.leaf("e", parquet_craft.BYTE_ARRAY, converted=parquet_craft.ENUM)
    page = parquet_craft.page(parquet_craft.sized(b"red"), 1)
    path = parquet_craft.write(tmp_path / "e.parquet", [leaf], [parquet_craft.Chunk([page])])
    assert pq.read_metadata(io.BytesIO(cat(path, "e/data.parquet"))).schema[0].converted_type == "ENUM"


def test_wide_timestamps_keep_their_range(tmp_path):
    moments = [datetime(1, 1, 1), datetime(1969, 12, 31, 23, 59, 59, 999999), None, datetime(9999, 12, 31, 1)]
    data = encoded(tmp_path, {"at": moments}, use_deprecated_int96_timestamps=True)
    assert pq.read_table(io.BytesIO(data), coerce_int96_timestamp_unit="us")["at"].to_pylist() == moments


def test_orc_unions_and_empty_structs(tmp_path):
    alternatives = [Column("a", orc_craft.INT, [[7]]), Column("b", orc_craft.STRING, [[b"x"]])]
    root = orc_craft.table(
        Column("u", orc_craft.UNION, [[0, None, 1]], alternatives),
        Column("s", orc_craft.STRUCT, [[True, True, None]]),
    )
    assert read(cat(orc_craft.write(tmp_path / "t.orc", root), "t/data.parquet")).to_pydict() == {
        "u": [{"tag": 0, "field0": 7, "field1": None}, None, {"tag": 1, "field0": None, "field1": "x"}],
        "s": [{"_empty": None}, {"_empty": None}, None],
    }


ENTRIES = [Column("k", orc_craft.INT, [[1, None]]), Column("v", orc_craft.INT, [[2, 3]])]
SECONDS_TO_2500 = (date(2500, 1, 1) - date(2015, 1, 1)).days * 86400
UNWRITABLE = {
    "NULL key": Column("x", orc_craft.MAP, [[2]], ENTRIES),
    "2500-01-01 00:00:00Z is out of range": Column("x", orc_craft.INSTANT, [[(0, 0), (SECONDS_TO_2500, 0)]]),
}


@pytest.mark.parametrize("message", UNWRITABLE)
def test_a_value_that_parquet_cannot_hold_is_an_error(message, tmp_path):
    path = orc_craft.write(tmp_path / "t.orc", orc_craft.table(UNWRITABLE[message]))
    done = run("cat", path, "t/data.parquet", check=False)
    assert done.returncode == 1
    assert message in done.stderr.decode() and 'column "x' in done.stderr.decode()


@pytest.fixture(scope="module")
def drifting():
    return drifting_table()


def test_statistics_and_indexes_describe_the_rows_written(drifting, tmp_path):
    data = encoded(tmp_path, drifting, "id.between.1000,88000/", row_group_size=20_000)
    assert_described_exactly(data, drifting[1000:88001])
    assert all(len(pages) > 4 for _, _, pages, _ in parquet_inspect.chunks(data, 0))


def test_every_page_has_its_checksum(drifting, tmp_path):
    data = encoded(tmp_path, drifting[:20_000])
    for leaf in range(drifting.num_columns):
        for pages in parquet_inspect.stored_bytes(data, leaf):
            while pages:
                header, body = parquet_inspect.struct_at(pages, 0)
                assert header[4] % 2**32 == zlib.crc32(pages[body : body + header[3]])
                pages = pages[body + header[3] :]


def test_our_own_output_is_pruned(drifting, tmp_path):
    (tmp_path / "out.parquet").write_bytes(encoded(tmp_path, drifting))

    def scanned(view):
        return json.loads(cat(tmp_path, f"out/{view}/explain.json"))["rows"]["scanned"]

    assert scanned(f"id.gt.90000/{only('stats')}") == 0
    assert 0 < scanned(f"id.eq.50000/{only('pages')}") < 20_000
    assert scanned(f"word.eq.e5x/{only('dictionary')}") == 0


LONG_BOUNDS = [
    ("a" * 128, b"a" * 128, b"a" * 128),
    ("a" * 129, b"a" * 128, b"a" * 127 + b"b"),
    ("a" * 127 + "é", b"a" * 127, b"a" * 126 + b"b"),
    ("a" * 126 + "éz", ("a" * 126 + "é").encode(), ("a" * 126 + "ê").encode()),
    ("a" * 123 + "\x7f\U0010ffffz", ("a" * 123 + "\x7f\U0010ffff").encode(), b"a" * 122 + b"b"),
    ("\U0010ffff" * 40, None, None),
    (b"\1" + b"\xff" * 200, b"\1" + b"\xff" * 127, b"\2"),
    (b"\xff" * 200, None, None),
]


def test_long_bounds_are_loosened(tmp_path):
    data = encoded(tmp_path, {f"c{leaf}": [case[0]] for leaf, case in enumerate(LONG_BOUNDS)})
    for leaf, (_, low, high) in enumerate(LONG_BOUNDS):
        [(_, metadata, _, index)] = parquet_inspect.chunks(data, leaf)
        is_exact = None if low is None else low == high
        assert [metadata[12].get(key) for key in (6, 5, 8, 7)] == [low, high, is_exact, is_exact]
        assert (index and (index[2], index[3])) == (low and ([low], [high]))


def test_float_bounds_cover_both_zeros_and_give_way_to_nan(tmp_path):
    data = encoded(tmp_path, {"zero": [0.0] * 9, "nan": [1.0, math.nan, None] * 3})
    [(_, zero, _, zero_index)], [(_, nan, _, nan_index)] = (parquet_inspect.chunks(data, i) for i in (0, 1))
    assert (zero[12][6], zero[12][5], zero[12][9]) == (struct.pack("<d", -0.0), struct.pack("<d", 0.0), 0)
    assert zero_index[8] == [0]
    assert (nan[12], nan_index) == ({3: 3, 9: 3}, None)


def test_pages_of_lists_start_on_rows(tmp_path):
    lists = [[row] * (row % 4) if row % 7 else None for row in range(40_000)]
    data = encoded(tmp_path, {"x": lists})
    [(rows, _, pages, index)] = parquet_inspect.chunks(data, 0)
    firsts = [page[3] for page in pages]
    assert len(pages) > 1 and read(data)["x"].to_pylist() == lists
    for page, first, end, nulls in zip(pages, firsts, [*firsts[1:], rows], index[5], strict=True):
        assert parquet_inspect.struct_at(data, page[1])[0][5][1] == sum(
            len(row or [None]) for row in lists[first:end]
        )
        assert nulls == sum(not row for row in lists[first:end])


def test_a_dictionary_is_kept_only_while_it_pays(tmp_path):
    rows = range(50_000)
    columns = {
        "repeats": [f"value {row % 5000}" for row in rows],
        "distinct": [f"value {row}" for row in rows],
        "turns": [f"{max(row, 17_000):0>80}" for row in rows],
        "counts": list(rows),
    }
    data = encoded(tmp_path, columns)
    assert read(data).to_pydict() == columns
    plain, delta, coded = parquet_craft.PLAIN, parquet_craft.DELTA, parquet_craft.RLE_DICTIONARY
    for leaf, expected in enumerate([{coded}, {plain}, {coded, plain}, {delta}]):
        [(_, metadata, _, _)] = parquet_inspect.chunks(data, leaf)
        assert {counted[2] for counted in metadata[13] if counted[1] == 0} == expected
    assert len(data) < 1.1 * len(pyarrow_bytes(pa.table(columns)))


def test_pages_of_nulls_before_any_value(tmp_path):
    nulls = [None] * 20_000
    table = pa.table(
        {
            "few": nulls + ["a", "b"] * 3000,
            "many": nulls + list(range(6000)),
            "none": pa.nulls(26_000, pa.string()),
        }
    )
    (tmp_path / "out.parquet").write_bytes(data := encoded(tmp_path, table))
    assert read(data).equals(table)
    assert duckdb.read_parquet(str(tmp_path / "out.parquet")).to_arrow_table().equals(table)
    assert polars.read_parquet(data).to_dict(as_series=False) == table.to_pydict()
    assert cat(tmp_path, "out/data.csv") == cat(tmp_path, "t/data.csv")
    assert (
        json.loads(cat(tmp_path, f"out/few.eq.aa/{only('dictionary')}/explain.json"))["rows"]["scanned"] == 0
    )


def pyarrow_bytes(table):
    pq.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


def test_integers_of_every_spread_survive_as_deltas(tmp_path):
    rng = random.Random(SEED)
    columns = {
        f"{bits} in {width}": pa.array(
            [
                (2 ** (width - 1) - 200 + row + rng.getrandbits(bits)) % 2**width - 2 ** (width - 1)
                for row in range(301)
            ],
            f"int{width}",
        )
        for width in (32, 64)
        for bits in range(width + 1)
    }
    (tmp_path / "out").write_bytes(data := encoded(tmp_path, columns))
    assert read(data).equals(pa.table(columns))
    assert duckdb.read_parquet(str(tmp_path / "out")).to_arrow_table().equals(pa.table(columns))
