"""Each limit on a lake's metadata, at it and just past it, under caps on memory and CPU time."""

import gzip
import itertools
import json
import os

import lake_craft
import pytest
from lake_craft import MANIFEST_LIST, Delta, Iceberg, add, avro_bytes, lines, write
from limits import MIB, answer, refusal

GIB = 1024 * MIB


def delta(root):
    table = Delta(root, {"id": "long"})
    table.commit(table.file("a.parquet", {"id": [1]}))
    return table


def iceberg(root):
    table = Iceberg(root, {"id": "long"})
    table.commit(table.data({"id": [1]}))
    return table


def assert_limit(folder, cause, **caps):
    assert answer(folder, "at/data.csv", **caps) == "id\n1\n"
    assert cause in refusal(folder, "past/data.csv", **caps)


@pytest.mark.heavy
def test_size_of_a_delta_action(tmp_path):
    """An action's size counts its line end."""
    for name, size in {"at": 64 * MIB, "past": 64 * MIB + 1}.items():
        action = b'{"commitInfo":{"note":"'.ljust(size - 4, b"x") + b'"}}\n'
        write(delta(tmp_path / name).log(2), action + lines([{"txn": {}}]))
    assert_limit(tmp_path, "limit of 64 MiB", memory_mib=256)
    assert "memory_limit" in refusal(tmp_path, "at/data.csv", memory_mib=32)


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_nesting_of_json(tmp_path, kind):
    for name, depth in {"at": 400, "past": 401, "far": 1_000_000}.items():
        member = b'"unknown":' + b"[" * (depth - 1) + b"]" * (depth - 1)
        if kind == "delta":
            write(delta(tmp_path / name).log(2), b"{" + member + b"}\n")
        else:
            text = iceberg(tmp_path / name).metadata()
            write(tmp_path / name / "metadata/v1.metadata.json", b"{" + member + b"," + text[1:])
    assert_limit(tmp_path, "limit of 400 levels")
    assert "limit of 400 levels" in refusal(tmp_path, "far/data.csv")


def write_with_avro_fields(root, fields):
    """Adds fields that no reader knows, each with a default, to the list of manifests."""
    schema = MANIFEST_LIST | {"fields": MANIFEST_LIST["fields"] + fields}
    write(root / "metadata/list1.avro", avro_bytes(schema, iceberg(root).manifests))


def test_nesting_of_an_avro_schema(tmp_path):
    for name, depth in {"at": 32, "past": 33}.items():
        kind = "int"
        for _ in range(depth - 1):
            kind = {"type": "array", "items": kind}
        write_with_avro_fields(tmp_path / name, [{"name": "deep", "type": kind, "default": []}])
    assert_limit(tmp_path, "limit of 32 levels")


def test_types_in_an_avro_schema(tmp_path):
    usual = 3 * len(MANIFEST_LIST["fields"])  # each is a union of two
    for name, count in {"at": 10_000, "past": 10_001}.items():
        fields = [{"name": f"x{i}", "type": "int", "default": 0} for i in range(count - usual)]
        write_with_avro_fields(tmp_path / name, fields)
    assert_limit(tmp_path, "limit of 10000 types")


def test_columns_in_an_equality_key(tmp_path):
    for name, count in {"at": 1000, "past": 1001}.items():
        table = Iceberg(tmp_path / name, {f"c{i}": "long" for i in range(count)})
        table.commit(table.data({column: [1, 2] for column in table.ids}))
        table.commit(table.equality({column: [2] for column in table.ids}))
    assert answer(tmp_path, "at/@cols.c0/data.csv", memory_mib=256) == "c0\n1\n"
    assert "limit of 1000 keys" in refusal(tmp_path, "past/@cols.c0/data.csv")


def test_different_equality_keys(tmp_path):
    """Each key is another choice among ten columns."""
    columns = [f"c{i}" for i in range(10)]
    keys = [list(key) for size in range(1, 11) for key in itertools.combinations(range(1, 11), size)]
    for name, count in {"at": 1000, "past": 1001}.items():
        table = Iceberg(tmp_path / name, dict.fromkeys(columns, "long"))
        table.commit(table.data({column: [1, 2] for column in columns}))
        first = table.root / "data/gone.parquet"
        write(first, lake_craft.with_ids({column: [2] for column in columns}, table.ids))
        for number in range(count):
            os.link(first, table.root / f"data/gone{number}.parquet")
        table.commit(*(table.entry(f"data/gone{i}.parquet", f134=2, f135=keys[i]) for i in range(count)))
    assert answer(tmp_path, "at/@cols.c0/data.csv", memory_mib=256) == "c0\n1\n"
    assert "limit of 1000 keys" in refusal(tmp_path, "past/@cols.c0/data.csv")


def test_values_that_buckets_serve(tmp_path):
    """Past the limit only the pruning ends. The hash of 34 is from Iceberg's specification."""
    spec = [lake_craft.partition_field(1, "bucket[1000000]", "int")]
    table = Iceberg(tmp_path / "t", {"id": "long"}, [spec])
    table.commit(table.data({"id": [34]}, partition=[2017239379 % 1_000_000]))
    for count, skipped in {256: 1, 257: 0}.items():
        listed = ",".join(str(100 + 2 * i) for i in range(count))
        report = json.loads(answer(tmp_path, f"t/id.in.{listed}/explain.json"))
        assert sum(step["rows_skipped"] for step in report["steps"] if step["step"] == "manifest") == skipped
        assert answer(tmp_path, f"t/id.in.34,{listed.split(',', 1)[1]}/data.csv") == "id\n34\n"


def test_length_of_a_path_in_metadata(tmp_path):
    for name, size in {"at": 4095, "past": 4096}.items():
        table = Delta(tmp_path / name, {"id": "long"})
        room = size - len(f"{table.root}/")
        path = ("d" * 99 + "/") * ((room - 10) // 100)
        path += ".parquet".rjust(room - len(path), "x")
        table.commit(table.file(path, {"id": [1]}) if name == "at" else add(path))
    assert_limit(tmp_path, "limit of 4095 bytes")


@pytest.mark.heavy
@pytest.mark.parametrize("is_gzipped", [False, True])
def test_size_of_iceberg_metadata(tmp_path, is_gzipped):
    """Gzipped, a few megabytes stand for the gigabyte."""
    for name, size in {"at": GIB, "past": GIB + 1}.items():
        text, path = iceberg(tmp_path / name).metadata(), tmp_path / name / "metadata/v1.metadata.json"
        with gzip.open(path, "wb", 1) if is_gzipped else path.open("wb") as file:
            file.write(text.ljust(size - GIB + MIB))
            file.writelines([b" " * MIB] * 1023)
    assert_limit(tmp_path, "1024 MiB", memory_mib=3072, cpu_seconds=60)
    assert "memory_limit" in refusal(tmp_path, "at/data.csv")


@pytest.mark.heavy
def test_files_that_a_view_needs(tmp_path):
    """Links make a million paths of a thousand files."""
    table = Delta(tmp_path / "t", {"id": "long", "p": "long"}, ["p"])
    write(table.root / "0/0.parquet", {"id": [1]})
    for number in range(1, 1000):
        os.link(table.root / "0/0.parquet", table.root / f"0/{number}.parquet")
        os.symlink("0", table.root / str(number))
    action = lines([add("%d/%d.parquet", partition={"p": "1"}, stats={"numRecords": 1})])
    write(table.log(1), b"".join(action % divmod(number, 1000) for number in range(1_000_000)))
    table.version += 1
    table.commit(table.file("more.parquet", {"id": [7]}, {"p": "2"}))
    caps = {"memory_mib": 1024, "cpu_seconds": 300}
    assert answer(tmp_path, "t/p=1/count.txt", **caps) == "1000000\n"
    assert "limit of 1000000 files" in refusal(tmp_path, "t/data.csv", **caps)
    assert answer(tmp_path, "t/p=2/data.csv", **caps) == "id,p\n7,2\n"
