"""What data.parquet passes on beyond values: annotations, field ids and other programs' metadata."""

import base64
import io
import json
import struct

import duckdb
import numpy as np
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import variants
from directories import write_files
from harness import SEED, cat
from parquet_checks import read

CRS = {"type": "ProjectedCRS", "name": "a/b", "scale": 0.10000000000000001, "id": {"code": 25832}}
SIDES = ("xmin", "ymin", "xmax", "ymax")
COPIED_AND_ENCODED = ["", "id.gt.0/", "@sort.-id/"]


def point(x, y):
    return struct.pack("<BIdd", 1, 1, x, y)


def places(crs=CRS):
    column = {"encoding": "WKB", "geometry_types": ["Point"], "crs": crs, "bbox": [0, 0, 2, 2]}
    covering = {"bbox": {side: ["box", side] for side in SIDES}}
    geo = {
        "version": "1.1.0",
        "primary_column": "home",
        "columns": {"home": {**column, "covering": covering}, "work": {**column, "crs": None}},
    }
    points = [point(i, i) for i in range(3)]
    boxes = [dict.fromkeys(SIDES, float(i)) for i in range(3)]
    table = pa.table({"id": range(3), "home": points, "work": points, "box": boxes})
    return table.replace_schema_metadata({"geo": json.dumps(geo), "note": "of the source alone"})


def metadata_of(data, key):
    value = (pq.read_schema(io.BytesIO(data)).metadata or {}).get(key.encode())
    assert value == (pq.read_metadata(io.BytesIO(data)).metadata or {}).get(key.encode())
    return value and json.loads(value)


def named_view(source, settings, path="data.parquet"):
    config = source / ".config"
    config.write_text(f"[view v]\ntable = t\n{settings}")
    return cat(source, f"v/{path}", "-c", config)


def test_geoparquet_is_kept_whole_for_a_whole_file(tmp_path):
    pq.write_table(places(), tmp_path / "t.parquet")
    data = cat(tmp_path, "t/data.parquet")
    assert metadata_of(data, "geo") == json.loads(places().schema.metadata[b"geo"])
    assert b"of the source alone" not in data


@pytest.mark.parametrize("rows", ["id.gt.0", "id.lt.0", "@limit.2/@sort.-id"])
def test_geoparquet_follows_the_rows_and_columns(rows, tmp_path):
    pq.write_table(places(), tmp_path / "t.parquet")
    covering = {"bbox": {side: ["b", side] for side in SIDES}}
    assert metadata_of(
        cat(tmp_path, f"t/{rows}/@cols.box,home/@rename.home:h,box:b/data.parquet"), "geo"
    ) == {
        "version": "1.1.0",
        "primary_column": "h",
        "columns": {"h": {"encoding": "WKB", "geometry_types": [], "crs": CRS, "covering": covering}},
    }
    assert metadata_of(cat(tmp_path, f"t/{rows}/@cols.work/data.parquet"), "geo") == {
        "version": "1.1.0",
        "primary_column": "work",
        "columns": {"work": {"encoding": "WKB", "geometry_types": [], "crs": None}},
    }
    assert metadata_of(cat(tmp_path, f"t/{rows}/@cols.id/data.parquet"), "geo") is None


def test_only_files_that_give_rows_must_agree(tmp_path):
    write_files(
        tmp_path, {"t/k=1/a.parquet": places(None), "t/k=2/a.parquet": places(), "t/k=3/a.parquet": places()}
    )
    assert metadata_of(cat(tmp_path, "t/data.parquet"), "geo") is None
    assert metadata_of(cat(tmp_path, "t/@sort.id/data.parquet"), "geo") is None
    data = cat(tmp_path, "t/k.gt.1/data.parquet")
    assert metadata_of(data, "geo")["columns"]["home"]["crs"] == CRS
    assert "bbox" not in metadata_of(data, "geo")["columns"]["home"]
    assert data == cat(tmp_path, "t/k.gt.1/@off.all/data.parquet")


@pytest.mark.parametrize(
    "value", [b"", b"[", b"7", b"\xff", b'{"columns": {"id": 7}}', b"[" * 100_000], ids=len
)
def test_damaged_metadata_is_left_out(value, tmp_path):
    table = pa.table({"id": [1]})
    with pq.ParquetWriter(tmp_path / "t.parquet", table.schema, store_schema=False) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(dict.fromkeys(["geo", "pandas", "huggingface", "ARROW:schema"], value))
    data = cat(tmp_path, "t/data.parquet")
    assert read(data).equals(table) and not pq.read_metadata(io.BytesIO(data)).metadata


class Wkb(pa.ExtensionType):
    """pyarrow writes this extension type as GEOMETRY, or with edges as GEOGRAPHY."""

    def __init__(self, parameters):
        self.parameters = parameters
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return json.dumps(self.parameters).encode()

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls(json.loads(serialized))


def logical_types(data):
    schema = pq.ParquetFile(io.BytesIO(data)).schema
    return [json.loads(schema.column(i).logical_type.to_json()) for i in range(1, len(schema))]


@pytest.mark.parametrize("view", COPIED_AND_ENCODED)
def test_geometry_and_geography(view, tmp_path):
    points = pa.array([point(i % 90, 1) for i in range(2000)])
    kinds = {"plain": {}, "grid": {"crs": "EPSG:25832"}, "globe": {"crs": "EPSG:4269", "edges": "spherical"}}
    columns = {name: Wkb(parameters).wrap_array(points) for name, parameters in kinds.items()}
    write_files(tmp_path, {"t.parquet": {"id": range(2000), **columns}}, store_schema=False)
    data, before = (
        cat(tmp_path, f"t/{view}data.parquet"),
        logical_types((tmp_path / "t.parquet").read_bytes()),
    )
    assert [kind["Type"] for kind in before] == ["Geometry", "Geometry", "Geography"]
    assert logical_types(data) == before
    statistics = pq.read_metadata(io.BytesIO(data)).row_group(0).column(1).statistics
    assert not (statistics and statistics.has_min_max)


@pytest.mark.parametrize("view", COPIED_AND_ENCODED)
def test_variants(view, tmp_path):
    values = [{"a": i, "b": [str(i)]} for i in range(1200)]
    variants.write(pa.table({"id": range(1200), "v": variants.column(values)}), tmp_path / "t.parquet")
    (tmp_path / "out.pq").write_bytes(cat(tmp_path, f"t/{view}data.parquet"))
    result = duckdb.sql(f"from read_parquet('{tmp_path}/out.pq') where id = 7")
    assert str(result.types[1]) == "VARIANT" and result.fetchall() == [(7, values[7])]


def with_id(name, kind, number):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})


@pytest.mark.parametrize("view", COPIED_AND_ENCODED)
def test_field_ids(view, tmp_path):
    inner = pa.struct([with_id("x", pa.list_(with_id("element", pa.int8(), 40)), 30)])
    schema = pa.schema([with_id("id", pa.int64(), 10), with_id("s", inner, 20)])
    pq.write_table(pa.table({"id": [1, 2], "s": [{"x": [1]}, None]}, schema), tmp_path / "t.parquet")
    (tmp_path / "out.pq").write_bytes(cat(tmp_path, f"t/{view}@cols.s,id,s.x/@rename.id:n/data.parquet"))
    ids = duckdb.sql(
        f"select name, field_id from parquet_schema('{tmp_path}/out.pq') where field_id not null"
    )
    assert ids.fetchall() == [("s", 20), ("x", 30), ("element", 40), ("n", 10)]


def frame():
    return pandas.DataFrame(
        {
            "id": [1, 2, 3],
            "maybe": pandas.array([1, None, 3], "Int16"),
            "kind": pandas.Categorical(["b", "a", "b"], ["b", "a"]),
            "month": pandas.period_range("2026-01", periods=3, freq="M"),
            "at": pandas.date_range("2026-01-01", periods=3, tz="Asia/Tokyo"),
        }
    )


INDEXES = {
    "none": pandas.RangeIndex(3),
    "named range": pandas.RangeIndex(10, 16, 2, name="row"),
    "unnamed": pandas.Index([7, 9, 8]),
    "two levels": pandas.MultiIndex.from_tuples([("x", 1), ("x", 2), ("y", 1)], names=["p", "q"]),
}


@pytest.mark.parametrize("index", INDEXES)
def test_pandas_gets_its_frame_back(index, tmp_path):
    before = frame().set_axis(INDEXES[index])
    before.to_parquet(tmp_path / "t.parquet")

    def check(view, expected):
        after = pandas.read_parquet(io.BytesIO(cat(tmp_path, f"t/{view}data.parquet")))
        pandas.testing.assert_frame_equal(after, expected, check_categorical=False)

    def renumbered(part):
        return part.reset_index(drop=True) if index == "none" else part

    check("", before)
    check("id.gt.1/@rename.maybe:m/", renumbered(before[1:].rename(columns={"maybe": "m"})))
    check("@sort.-id/", renumbered(before[::-1]))
    check("@cols.month,maybe/", before[["month", "maybe"]].reset_index(drop=True))


def test_an_ordered_categorical_claims_no_false_order(tmp_path):
    sizes = pandas.Categorical(["large", "small"], ["small", "large"], ordered=True)
    pandas.DataFrame({"size": sizes}).to_parquet(tmp_path / "t.parquet")
    after = pandas.read_parquet(io.BytesIO(cat(tmp_path, "t/data.parquet")))["size"]
    assert list(after) == ["large", "small"] and not after.cat.ordered


@pytest.mark.parametrize("view", COPIED_AND_ENCODED)
def test_arrow_types_and_field_metadata(view, tmp_path):
    tensor = pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(8.0).reshape(2, 2, 2))
    table = pa.table(
        {
            "id": [1, 2],
            "big": pa.array([["a"], []], pa.large_list(pa.large_string())),
            "tensor": tensor,
            "words": pa.array(["a", "b"]).dictionary_encode(),
            "blobs": pa.array([b"a", b"b"]).dictionary_encode(),
        }
    )
    table = table.cast(table.schema.set(0, table.schema[0].with_metadata({"unit": "kg"})))
    pq.write_table(table, tmp_path / "t.parquet")
    data = cat(tmp_path, f"t/{view}@cols.blobs,words,tensor,big,id/data.parquet")
    assert read(data).schema.equals(
        pq.read_schema(tmp_path / "t.parquet").empty_table().select([4, 3, 2, 1, 0]).schema
    )
    assert read(data).schema.field("id").metadata == {b"unit": b"kg"}


def test_polars_gets_its_types_back(tmp_path):
    types = {
        "id": polars.Int64,
        "e": polars.Enum(["z", "y"]),
        "c": polars.Categorical,
        "a": polars.Array(polars.Int8, 2),
    }
    before = polars.DataFrame({"id": [1, 2], "e": ["z", "y"], "c": ["p", "q"], "a": [[1, 2], [3, 4]]}, types)
    before.write_parquet(tmp_path / "t.parquet")
    after = polars.read_parquet(cat(tmp_path, "t/id=2/data.parquet"))
    assert after.schema == before.schema and after.rows() == before[1:].rows()


def test_hugging_face_features(tmp_path):
    label = {"names": ["cat", "dog"], "_type": "ClassLabel"}
    features = {"text": {"dtype": "string", "_type": "Value"}, "label": label}
    stored = json.dumps({"info": {"features": features}, "fingerprint": "0123"})
    table = pa.table({"text": ["a"], "label": [1]}).replace_schema_metadata({"huggingface": stored})
    pq.write_table(table, tmp_path / "t.parquet")
    data = cat(tmp_path, "t/@cols.label/@rename.label:y/data.parquet")
    assert metadata_of(data, "huggingface") == {"info": {"features": {"y": label}}}


def test_a_named_view_tells_nothing_of_what_it_hides(tmp_path):
    people = pandas.DataFrame(
        {"id": [1, 2, 3], "secret": [4, 5, 6], "team": pandas.Categorical(["a", "b", "a"])}
    )
    people.attrs["note"] = "secret"
    table = pa.Table.from_pandas(people).append_column("home", places()["home"])
    table = table.cast(table.schema.set(0, table.schema[0].with_metadata({"greatest": "secret"})))
    metadata = {**pa.Table.from_pandas(people).schema.metadata, **places().schema.metadata}
    pq.write_table(table.replace_schema_metadata(metadata), tmp_path / "t.parquet")
    data = named_view(tmp_path, "cols = id,team,home\n")
    footer = pq.read_metadata(io.BytesIO(data)).metadata
    everything = data + base64.b64decode(footer[b"ARROW:schema"])
    assert [
        word
        for word in (b"secret", b"bbox", b"Point", b"num_categories", b"work", b"stop")
        if word in everything
    ] == []
    assert metadata_of(data, "geo")["columns"]["home"]["crs"] == CRS


def test_a_named_views_bytes_follow_from_its_own_rows(tmp_path):
    rng, rows = np.random.default_rng(SEED), 500_000
    table = pa.table(
        {
            "keep": rng.random(rows) < 0.8,
            "n": rng.integers(0, 2**40, rows),
            "word": pa.array(rng.integers(0, 3000, rows)).cast(pa.string()),
            "price": pa.array(rng.integers(0, 99, rows), pa.int8()).cast(pa.decimal128(9, 2)),
        }
    )
    visible = table.filter(table["keep"])
    write_files(
        tmp_path / "a", {"t.parquet": table.append_column("hidden", table["word"])}, row_group_size=33_333
    )
    write_files(tmp_path / "b", {"t.parquet": visible}, store_decimal_as_integer=True)
    first, second = (
        named_view(tmp_path / side, "where = keep = true\ncols = n,word,price\n") for side in "ab"
    )
    assert first == second and pq.read_metadata(io.BytesIO(first)).num_row_groups > 1
    assert read(first).equals(visible.drop_columns("keep"))


@pytest.mark.parametrize("view", COPIED_AND_ENCODED)
def test_infinity_reads_back(view, tmp_path):
    duckdb.sql(f"""copy (select range as id,
        case id when 1 then 'infinity' when 2 then '-infinity' else date '2026-01-01' + id::int end as day,
        day::timestamp as moment from range(3000)) to '{tmp_path}/t.parquet'""")
    (tmp_path / "out.parquet").write_bytes(cat(tmp_path, f"t/{view}data.parquet"))
    rows = duckdb.sql(
        f"select day::text, moment::text from '{tmp_path}/out.parquet' where id between 1 and 3 order by id"
    )
    assert rows.fetchall() == [("infinity",) * 2, ("-infinity",) * 2, ("2026-01-04", "2026-01-04 00:00:00")]
    assert cat(tmp_path, "out/day=infinity/data.csv") == b"id,day,moment\n1,infinity,infinity\n"


@pytest.mark.parametrize("kind", ["uinteger", "integer"])
def test_pages_that_arrow_cannot_read_are_not_copied(kind, tmp_path):
    low = 0 if kind == "uinteger" else -(2**31)
    values = [low + (i * 2654435761 % 2**32) for i in range(5000)]
    duckdb.sql(f"""copy (select ({low} + range * 2654435761 % {2**32})::{kind} as x from range(5000))
        to '{tmp_path}/t.parquet' (parquet_version v2)""")
    assert "DELTA_BINARY_PACKED" in pq.read_metadata(tmp_path / "t.parquet").row_group(0).column(0).encodings
    assert read(cat(tmp_path, "t/data.parquet"))["x"].to_pylist() == values
