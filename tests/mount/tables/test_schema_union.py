"""Tables whose files differ in their columns, types and formats."""

import errno
import json
from datetime import datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from directories import kept, write_files
from harness import STEPS, only
from view_sources import configure

NOON = datetime(2020, 1, 2, 12, 0, 0, 5000)


def one(value, data_type=None):
    return pa.array([value], data_type)


def write_column(table, arrays, extension="parquet", **options):
    files = {
        f"{i}.{extension}": {"id": pa.array([i] * len(x), pa.int8()), "x": x} for i, x in enumerate(arrays)
    }
    write_files(table, files, **options)


WIDENED = {  # each file's column; the united type; the values as text
    "ints": ([one(-1, pa.int8()), one(2**40)], pa.int64(), ["-1", str(2**40)]),
    "signs": ([one(255, pa.uint8()), one(-1, pa.int8())], pa.int16(), ["255", "-1"]),
    "unsigned": ([one(1, pa.uint32()), one(2**64 - 1, pa.uint64())], pa.uint64(), ["1", str(2**64 - 1)]),
    "past_int64": ([one(2**64 - 1, pa.uint64()), one(-1)], pa.decimal128(20, 0), [str(2**64 - 1), "-1"]),
    "floats": ([one(0.1, pa.float32()), one(0.1)], pa.float64(), ["0.10000000149011612", "0.1"]),
    "int_float": (
        [one(3, pa.uint64()), one(-4), one(0.5, pa.float32())],
        pa.float64(),
        ["3.0", "-4.0", "0.5"],
    ),
    "decimals": ([one(Decimal("123.4")), one(Decimal("-0.25"))], pa.decimal128(5, 2), ["123.40", "-0.25"]),
    "int_decimal": ([one(7), one(Decimal("0.5"))], pa.decimal128(20, 1), ["7.0", "0.5"]),
    "wide": (
        [one(-(10**37), pa.decimal128(38, 0)), one(Decimal("0.001"))],
        pa.decimal256(41, 3),
        [f"{-(10**37)}.000", "0.001"],
    ),
    "stamps": (
        [one(NOON, pa.timestamp("ms")), one(1, pa.timestamp("ns"))],
        pa.timestamp("ns"),
        ["2020-01-02 12:00:00.005", "1970-01-01 00:00:00.000000001"],
    ),
    "times": (
        [one(time(1), pa.time32("ms")), one(time(2, 0, 0, 1))],
        pa.time64("us"),
        ["01:00:00", "02:00:00.000001"],
    ),
    "spans": (
        [one(90, pa.duration("s")), one(timedelta(microseconds=5))],
        pa.duration("us"),
        ["90", "0.000005"],
    ),
    "binary": ([one(b"ab", pa.binary(2)), one(b"abc")], pa.binary(), ["ab", "abc"]),
    "null_type": ([pa.nulls(1), one("a")], pa.string(), ["", "a"]),
    "only_nulls": (
        [one(None, pa.float64()), one("a"), one(None, pa.list_(pa.int8()))],
        pa.string(),
        ["", "a", ""],
    ),
    "no_rows": ([pa.array([], pa.float64()), one(1), pa.array([], pa.string())], pa.int64(), ["1"]),
}


@pytest.mark.parametrize("has_statistics", [True, False])
def test_widening(has_statistics, tmp_path, mount):
    for table, (arrays, *_) in WIDENED.items():
        write_column(tmp_path / table, arrays, write_statistics=has_statistics)
    view = mount(tmp_path)
    for table, (_, united, texts) in WIDENED.items():
        assert view.text(f"{table}/@cols.x/data.csv").splitlines() == ["x", *texts], table
        assert pq.read_schema(view / f"{table}/data.parquet").field("x").type == united, table
        for text in filter(None, texts):
            assert view.text(f"{table}/x.eq.{text}/@cols.x/data.csv") == f"x\n{text}\n", table


CONFLICTS = {
    "text": [one(1), one("1")],
    "binary": [one(b"a"), one("a")],
    "bool": [one(True), one(1)],
    "date": [one(NOON.date()), one(NOON)],
    "instant": [one(NOON), one(NOON, pa.timestamp("us", "UTC"))],
    "decimal": [one(Decimal("1.5")), one(1.5)],
    "nan": [one(float("nan")), one("a")],
    "nesting": [one([1]), one({"a": 1})],
    "leaf": [one([{"a": 1}]), one([{"a": "b"}])],
}


def test_conflicts_name_both_files(tmp_path, mount):
    for table, arrays in CONFLICTS.items():
        write_column(tmp_path / table, [one(None, arrays[0].type), *arrays])
    write_files(tmp_path / "strangers", {"1.parquet": {"a": [1]}, "2.parquet": {"b": [1]}})
    view = mount(tmp_path)
    for table in [*CONFLICTS, "strangers"]:
        code, line = view.failure(f"{table}/data.csv")
        assert code == errno.EIO and f"{table}/1.parquet" in line and f"{table}/2.parquet" in line


def test_a_conflict_fails_only_the_views_that_use_it(tmp_path, mount):
    for table, arrays in CONFLICTS.items():
        write_column(tmp_path / table, arrays)
    view = mount(tmp_path)
    for table in CONFLICTS:
        assert kept(view, table) == [0, 1] and view.text(f"{table}/count.txt") == "2\n"
        assert view.failure(f"{table}/id=0/@cols.x/data.csv")[0] == errno.EIO
        assert view.failure(f"{table}/x.is.null/count.txt")[0] == errno.EIO


@pytest.mark.parametrize("rule", ["schema=union", "schema=last"])
def test_any_scalar_reads_as_text(rule, tmp_path, mount):
    arrays = [
        pa.array([9, 10, None]),
        one(Decimal("1.50")),
        one(NOON),
        one(True),
        one(float("nan")),
        one("AB1"),
        one(7),
    ]
    write_column(tmp_path / "t", arrays)
    view = mount(tmp_path, "-o", rule, *configure(tmp_path, "[table t]\ntext = x\n"))
    texts = ["9", "10", None, "1.50", "2020-01-02 12:00:00.005", "true", "nan", "AB1", "7"]
    assert [row["x"] for row in json_rows(view, "t")] == texts
    for text in filter(None, texts):
        assert view.text(f"t/x.eq.{text}/count.txt") == "1\n"
        assert (
            view.text(f"t/x.lt.{text}/count.txt") == f"{sum(other < text for other in filter(None, texts))}\n"
        )


@pytest.mark.parametrize("rule", ["schema=union", "schema=last"])
def test_names_that_differ_in_case(rule, tmp_path, mount):
    files = {
        "drift/Day=1/a": {"fee": [1], "s": [{"ärger": 1}]},
        "drift/day=2/b": {"Fee": [2], "s": [{"Ärger": 2}]},
        "twins/a": {"id": [0], "ID": [1]},
        "twins/b": {"ID": [2]},
        "twins/c": {"id": [3], "ID": [4]},
    }
    write_files(tmp_path, files)
    view = mount(tmp_path, "-o", rule)
    fee, inner = ("fee", "ärger") if rule == "schema=union" else ("Fee", "Ärger")
    assert json_rows(view, "drift") == [{fee: n, "s": {inner: n}, "Day": n} for n in (1, 2)]
    assert view.text("twins/data.csv") == "id,ID\n0,1\n,2\n3,4\n"


def test_field_ids_never_decide_between_plain_files(tmp_path, mount):
    def numbered(**numbers):
        fields = [
            pa.field(name, pa.string(), metadata={"PARQUET:field_id": str(n)}) for name, n in numbers.items()
        ]
        return pa.table([[name] for name in numbers], schema=pa.schema(fields))

    write_files(tmp_path / "t", {"0": numbered(a=1, b=2, c=3, d=4), "1": numbered(b=1, a=2, c=3, e=4)})
    view = mount(tmp_path)
    assert view.text("t/data.csv") == "a,b,c,d,e\na,b,c,d,\na,b,c,,e\n"
    schema = pq.read_schema(view / "t/data.parquet")
    assert {f.name: f.metadata[b"PARQUET:field_id"] for f in schema if f.metadata} == {"c": b"3"}


def test_a_value_that_would_change_is_an_error(tmp_path, mount):
    write_column(tmp_path / "double", [pa.array([1, 2**53 + 1]), one(0.5)])
    write_column(
        tmp_path / "nanos", [one(datetime(9999, 1, 1), pa.timestamp("ms")), one(1, pa.timestamp("ns"))]
    )
    view = mount(tmp_path)
    for path, value in {
        "double": str(2**53 + 1),
        "double/x.gt.0": str(2**53 + 1),
        "nanos": "9999-01-01",
    }.items():
        code, line = view.failure(f"{path}/data.csv")
        assert code == errno.EIO and value in line and "0.parquet" in line and '"x"' in line
    assert view.text("double/id=1/data.csv") == "id,x\n1,0.5\n"


def json_rows(view, path):
    return [json.loads(line) for line in view.text(f"{path}/data.jsonl").splitlines()]


@pytest.mark.parametrize("extensions", [("parquet", "parquet"), ("orc", "parquet"), ("parquet", "orc")])
def test_nested_fields_unite(extensions, tmp_path, mount):
    old = {
        "id": [0, 1],
        "s": [{"a": 1, "gone": "g"}, None],
        "items": [[{"n": 1}, None, {"n": 2}], None],
        "m": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int32())),
        "tags": pa.array([[], None], pa.list_(pa.int32())),
    }
    new = {
        "tags": [["t"]],
        "m": pa.array([[("k", 0.5)]], pa.map_(pa.string(), pa.float64())),
        "items": [[{"parts": [7], "note": "x", "n": 2.5}]],
        "s": [{"b": {"c": [1]}, "a": 1.5}],
        "id": [2],
        "extra": [[{"e": 1}]],
    }
    write_files(tmp_path / "t", {f"0.{extensions[0]}": old, f"1.{extensions[1]}": new})
    expected = pa.concat_tables(
        [pa.table({**old, "tags": pa.array([[], None], pa.list_(pa.string()))}), pa.table(new)],
        promote_options="permissive",
    ).to_pylist()
    view = mount(tmp_path)
    assert pq.ParquetFile(view / "t/data.parquet").read().to_pylist() == expected
    assert json_rows(view, "t") == [{**row, "m": dict(row["m"])} for row in expected]
    filters = {
        "s.a.lt.1.2": [0],
        "s.gone.is.null": [1, 2],
        "s.b.c.has.1": [2],
        "items.n.ge.2": [0, 2],
        "items.note.is.null": [0],
        "items.parts.has.7": [2],
        "m.k=1": [0],
        "tags.has.t": [2],
        "not (tags has 't')": [0],
        "extra.e=1": [2],
        "extra.e.is.null": [],
    }
    for segment, expected_ids in filters.items():
        for steps in "@serial", "@off.all":
            assert [row["id"] for row in json_rows(view, f"t/{segment}/{steps}")] == expected_ids, (
                segment,
                steps,
            )


def test_repeated_names_match_by_position(tmp_path, mount):
    twins = pa.table([[1], ["x"]], names=["a", "a"])
    write_files(
        tmp_path, {"t/k=1/0": twins, "t/k=2/0": {"a": [2]}, "bad/0": {"b": [1], "a": [1]}, "bad/1": twins}
    )
    view = mount(tmp_path)
    assert view.text("t/data.csv") == "a,a,k\n1,x,1\n2,,2\n"
    assert view.failure("bad/data.csv")[0] == errno.EIO


def test_parquet_and_orc_in_one_table(tmp_path, mount):
    files = {
        "k=1/a.orc": {"n": one(1, pa.int16()), "at": one(NOON, pa.timestamp("ns")), "d": one(Decimal("1.5"))},
        "k=2/b.parquet": {
            "d": one(Decimal("2.25")),
            "at": one(datetime(9999, 1, 1), pa.timestamp("ms")),
            "n": [2**40],
        },
    }
    write_files(tmp_path / "t", files)
    assert mount(tmp_path).text("t/data.csv") == (
        f"n,at,d,k\n1,2020-01-02 12:00:00.005,1.50,1\n{2**40},9999-01-01 00:00:00,2.25,2\n"
    )


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        (pa.int32(), pa.int64()),
        (pa.int32(), pa.float64()),
        (pa.float32(), pa.float64()),
        (pa.decimal128(12, 1), pa.decimal128(30, 3)),
    ],
    ids=str,
)
def test_every_step_prunes_in_the_files_own_type(narrow, wide, tmp_path, mount):
    evens = pa.array(range(0, 8000, 2), pa.int32())
    write_column(
        tmp_path / "t",
        [evens.cast(narrow), one(-1, pa.int32()).cast(wide)],
        row_group_size=1000,
        max_rows_per_page=100,
        write_page_index=True,
        bloom_filter_options={"x": {"ndv": 1000, "fpp": 0.0001}},
    )
    view = mount(tmp_path)
    for segment, count in {
        "x=4002": 1,
        "x=4001": 0,
        "x.in.2.5,6,1e12": 1,
        "x.lt.100.5": 52,
        "x.ne.0": 4000,
    }.items():
        for step in STEPS:
            assert view.text(f"t/{segment}/{only(step)}/count.txt") == f"{count}\n", (segment, step)
    for step, most in {"stats": 1000, "pages": 100, "bloom": 1000, "dictionary": 1000}.items():
        assert view.explain(f"t/x=4002/{only(step)}")["rows"]["scanned"] <= most, step
