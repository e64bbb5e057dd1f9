"""Pages and dictionaries that do not fit in memory, and pages of which only the start is wanted."""

import base64
import errno
import io
import json
import random

import duckdb
import numpy as np
import parquet_craft as craft
import pyarrow as pa
import pyarrow.csv
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from harness import SEED, cat, run

SMALL_LIMIT = ("-o", "memory_limit=32M,threads=2")


def read_csv(data, expected):
    """Binary columns are in base64."""
    types = {f.name: pa.string() if f.type == pa.binary() else f.type for f in expected.schema}
    table = pyarrow.csv.read_csv(
        io.BytesIO(data),
        pyarrow.csv.ReadOptions(block_size=1 << 28),
        convert_options=pyarrow.csv.ConvertOptions(column_types=types),
    )
    for i, field in enumerate(expected.schema):
        if field.type == pa.binary():
            table = table.set_column(i, field, pa.array(map(base64.b64decode, table[i].to_pylist())))
    return table


def assert_reads(folder, expected, *flags):
    for view, rows in (("id=3/", expected.slice(3, 1)), ("", expected)):
        assert read_csv(cat(folder, f"t/{view}@binary.base64/data.csv", *flags), rows).equals(rows), view


def blobs(count, size):
    """Half of each is noise, so that they compress."""
    rng = np.random.default_rng(SEED)
    return pa.table(
        {"id": range(count), "blob": [rng.bytes(size // 2) + bytes(size // 2) for _ in range(count)]}
    )


def doubles(column_count, row_count):
    rng = np.random.default_rng(SEED)
    return pa.table({"id": range(row_count), **{f"c{i}": rng.random(row_count) for i in range(column_count)}})


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "zstd", "use_dictionary": False, "write_page_checksum": True},
        {"compression": "none", "data_page_version": "2.0"},
        {
            "compression": "lz4",
            "use_dictionary": False,
            "column_encoding": {"blob": "DELTA_LENGTH_BYTE_ARRAY"},
        },
    ],
    ids=["default", "zstd", "none", "lz4"],
)
def test_a_page_larger_than_the_memory_limit(tmp_path, options):
    table = blobs(800, 50_000)
    pq.write_table(table, tmp_path / "t.parquet", **options)
    assert_reads(tmp_path, table, *SMALL_LIMIT)


@pytest.mark.parametrize("codec", ["uncompressed", "zstd"])
def test_an_orc_dictionary_larger_than_the_memory_limit(tmp_path, codec):
    table = pa.table({"id": range(800), "text": [f"{i:04}" * 12_500 for i in range(800)]})
    pyarrow.orc.write_table(table, tmp_path / "t.orc", dictionary_key_size_threshold=1, compression=codec)
    assert b"DICTIONARY" in cat(tmp_path, "t/layout.txt")
    assert_reads(tmp_path, table, *SMALL_LIMIT)


def test_more_columns_than_fit_in_memory(tmp_path):
    table = doubles(300, 15_000)
    pq.write_table(table, tmp_path / "t.parquet")
    assert_reads(tmp_path, table, *SMALL_LIMIT)


def test_a_large_dictionary_stays_out_of_memory(tmp_path, mount):
    table = blobs(1000, 100_000)
    (tmp_path / "source").mkdir()
    (tmp_path / "temporary").mkdir()
    pq.write_table(table, tmp_path / "source/t.parquet")
    view = mount(tmp_path / "source", *SMALL_LIMIT, env={"TMPDIR": str(tmp_path / "temporary")})
    assert view.text("t/blob.not.is.null/id.ge.10/count.txt") == "990\n"
    assert read_csv(view.read("t/@binary.base64/data.csv"), table).equals(table)
    assert view.proc("status", "RssFile") + view.proc("status", "RssShmem") < 50_000  # kB, of 100,000
    assert not list((tmp_path / "temporary").iterdir())


def test_without_a_temporary_directory(tmp_path, mount):
    pq.write_table(blobs(100, 50_000), tmp_path / "fits.parquet")
    pq.write_table(blobs(800, 50_000), tmp_path / "t.parquet")
    view = mount(tmp_path, *SMALL_LIMIT, env={"TMPDIR": str(tmp_path / "missing")})
    assert view.text("fits/id=3/data.csv").startswith("id,blob\n3,")
    number, message = view.failure("t/id=3/data.csv")
    assert number == errno.ENOMEM and "memory_limit" in message and "temporary file" in message


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("make", "size"), [(blobs, (1000, 300_000)), (blobs, (4, 50_000_000)), (doubles, (5000, 10_000))]
)
def test_pyarrows_defaults_fit_the_default_limit(tmp_path, make, size):
    table = make(*size)
    pq.write_table(table, tmp_path / "t.parquet")
    assert_reads(tmp_path, table)


@pytest.mark.heavy
def test_duckdbs_defaults_fit_the_default_limit(tmp_path):
    texts = ", ".join(f"repeat(md5((7 * i + {k})::text), 22)[:700] t{k}" for k in range(7))
    duckdb.sql(f"copy (select i id, {texts} from range(122880) r(i)) to '{tmp_path}/t.parquet'")
    assert_reads(tmp_path, pq.read_table(tmp_path / "t.parquet"))


@pytest.mark.parametrize("codec", ["snappy", "zstd", "none"])
@pytest.mark.parametrize(("version", "is_coded"), [("1.0", False), ("2.0", False), ("1.0", True)])
def test_few_rows_of_large_pages(tmp_path, mount, codec, version, is_coded):
    """One mount serves every view, so later ones meet what earlier ones left of a page."""
    rng, count = random.Random(SEED), 30_000
    columns = {
        "id": list(range(count)),
        "number": [rng.getrandbits(20) for _ in range(count)],
        "late_nulls": [None if i % 20_000 > 8000 else i for i in range(count)],
        "early_nulls": [None if i % 20_000 < 8000 or i % 7 == 0 else str(i) for i in range(count)],
        "shrinking": ["x" * (50 - i % 20_000 // 400) + str(i) for i in range(count)],
    }
    table = pa.table(columns)
    options = {"compression": codec, "use_dictionary": is_coded, "data_page_version": version}
    for name in range(12):
        pq.write_table(table, tmp_path / f"t{name}.parquet", **options)
    view = mount(tmp_path)
    for name in range(12):
        for _ in range(3):
            ids = sorted(rng.sample(range(rng.choice([100, 10_000, count])), rng.randint(1, 4)))
            rows = view.text(f"t{name}/id.in.{','.join(map(str, ids))}/data.jsonl").splitlines()
            assert list(map(json.loads, rows)) == table.take(ids).to_pylist()
    assert list(map(json.loads, view.text("t0/data.jsonl").splitlines())) == table.to_pylist()


@pytest.mark.parametrize(("codec", "number"), [("snappy", 1), ("zstd", 6)])
def test_damage_after_the_last_wanted_row(tmp_path, codec, number):
    def write(**frame):
        chunk = craft.Chunk([craft.page(stored, count, raw_size=8 * count, **frame)], metadata={4: number})
        return craft.write(tmp_path / "t.parquet", [craft.leaf("x", craft.INT64)], [chunk])

    def fails(*arguments):
        return run(*arguments, check=False).returncode != 0

    count = 100_000
    stored = pa.compress(craft.pack("q", *range(count)), codec, asbytes=True)[:-9]
    path = write(checksum=False)
    assert cat(path, "t/@limit.2/data.csv") == b"x\n0\n1\n"
    assert fails("cat", path, f"t/@offset.{count - 1}/data.csv") and fails("check", "--deep", path)
    assert fails("cat", write(), "t/@limit.2/data.csv")


def test_a_dictionary_is_decompressed_only_as_far_as_its_last_wanted_entry(tmp_path):
    path, count = tmp_path / "t.parquet", 50_000
    pq.write_table(pa.table({"x": range(count)}), path, compression="snappy")
    end = pq.read_metadata(path).row_group(0).column(0).data_page_offset
    data = bytearray(path.read_bytes())
    data[end - 100 : end] = b"\xff" * 100  # copies from before the start of the output
    path.write_bytes(data)
    assert cat(path, "t/@limit.2/data.csv") == b"x\n0\n1\n"
    assert run("cat", path, f"t/@offset.{count - 1}/data.csv", check=False).returncode != 0
    assert run("check", "--deep", path, check=False).returncode != 0
