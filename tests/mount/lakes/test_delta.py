"""Crafted Delta logs: deletion vectors, checkpoints, untrustworthy statistics and damage."""

import errno
import json
import os
import random
import shutil
import uuid
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import SEED, cat, run
from lake_checks import ids, pruned_by_metadata, refusal, rows
from lake_craft import Delta, add, delta_metadata, delta_protocol, lines, remove, write


@pytest.fixture
def table(tmp_path):
    return Delta(tmp_path / "t", {"id": "long"})


def numbered(table, name, first, count=3, **options):
    stats = {"numRecords": count, "minValues": {"id": first}, "maxValues": {"id": first + count - 1}}
    return table.file(name, {"id": range(first, first + count)}, stats=stats, **options)


@pytest.mark.parametrize("storage, prefix", [("u", ""), ("u", "ab"), ("i", ""), ("p", "")])
def test_no_output_shows_a_deleted_row(table, mount, storage, prefix):
    rng, count = random.Random(SEED), 200_000
    gone = {
        *rng.sample(range(65_536), 300),
        *rng.sample(range(65_536, 131_072), 9000),
        *range(140_000, 190_000),
    }
    added = numbered(table, "a.parquet", 0, count, row_group_size=30_001, write_page_index=True)
    table.commit(added)
    table.commit(table.with_vector(added, gone, storage, prefix), remove(added))
    live, view = [i for i in range(count) if i not in gone], mount(table.root.parent)

    def read(path):
        return [int(line) for line in view.text(f"t/{path}/@header.no/data.csv").split()]

    assert read("@off.all") == live
    assert read("id.ge.100000/@offset.7/@limit.50") == [i for i in live if i >= 100_000][7:57]
    assert read(f"@offset.{len(live) - 3}") == live[-3:]
    assert read("id=150000") == []
    assert view.text("t/count.txt") == f"{len(live)}\n"
    assert view.text("t/@version.1/count.txt") == f"{count}\n"
    assert pq.read_table(pa.BufferReader(view.read("t/data.parquet")))["id"].to_pylist() == live
    parts = sorted((view / "t/@header.no/@parts.csv.3").glob("*.csv"))
    assert [int(line) for part in parts for line in part.read_text().split()] == live


def test_an_index_and_extremes_follow_new_deletes(table, mount, tmp_path_factory):
    added = numbered(table, "a.parquet", 0)
    table.commit(added)
    flags = "-o", f"refresh=0,index_dir={tmp_path_factory.mktemp('indexes')}"
    run("index", *flags, table.root.parent, "t", "id")
    view = mount(table.root.parent, *flags)
    assert view.text("t/id=2/count.txt") == "1\n"
    table.commit(remove(added), table.with_vector(added, [2]))
    assert view.text("t/id=2/count.txt") == "0\n"
    assert view.text("t/id.is.max/data.csv") == "id\n1\n"
    assert [name for name in sorted(os.listdir(view / "t/@by.id")) if "=" in name] == ["id=0", "id=1"]


@pytest.mark.parametrize(
    "damage, words",
    [
        (lambda vector, path: path.unlink(), "deletion_vector_"),
        (lambda vector, path: path.write_bytes(path.read_bytes()[:-6] + b"\2" + bytes(5)), "checksum"),
        (lambda vector, path: path.write_bytes(path.read_bytes()[:-1]), "beyond the end"),
        (lambda vector, path: vector.update(cardinality=2), "records 2"),
        (lambda vector, path: vector.update(storageType="x"), "unknown storage type"),
        (
            lambda vector, path: pq.write_table(pa.table({"id": [0]}), path.with_name("a.parquet")),
            "deletes row 1",
        ),
    ],
)
def test_a_damaged_vector_is_an_error(table, damage, words):
    added = table.with_vector(numbered(table, "a.parquet", 0), [1])
    damage(added["add"]["deletionVector"], next(table.root.glob("*.bin")))
    table.commit(added)
    assert words in refusal(table.root, "count.txt")


def write_checkpoint(path, actions, row_group_size=2):
    text_map = pa.map_(pa.string(), pa.string())
    types = {
        "protocol": pa.struct({"minReaderVersion": pa.int32(), "readerFeatures": pa.list_(pa.string())}),
        "metaData": pa.struct({"schemaString": pa.string(), "partitionColumns": pa.list_(pa.string())}),
        "sidecar": pa.struct({"path": pa.string()}),
        "add": pa.struct(
            {"path": pa.string(), "size": pa.int64(), "partitionValues": text_map, "stats": pa.string()}
        ),
    }
    write(path, pa.Table.from_pylist(actions, pa.schema(types)), row_group_size=row_group_size)


@pytest.mark.parametrize("kind", ["classic", "parts", "v2.json", "v2.parquet", "compacted"])
def test_early_commits_may_be_gone(table, kind):
    files = [numbered(table, f"{i}.parquet", 3 * i) for i in range(4)]
    table.commit(*files[:3])
    table.commit(remove(files[0]))
    table.commit(files[3], remove(files[1]))
    state = [*table.first, *files[1:3]]
    if kind == "classic":
        write_checkpoint(needed := table.log(2, "checkpoint.parquet"), state)
    elif kind == "parts":
        write_checkpoint(table.log(2, f"checkpoint.{1:010}.{2:010}.parquet"), state[:3])
        write_checkpoint(needed := table.log(2, f"checkpoint.{2:010}.{2:010}.parquet"), state[3:])
    elif kind == "compacted":
        write(needed := table.log(0, f"{2:020}.compacted.json"), lines([*state, remove(files[0])]))
    else:
        write_checkpoint(needed := table.root / "_delta_log/_sidecars/s.parquet", state[2:])
        top, path = (
            [*table.first, {"sidecar": {"path": "s.parquet"}}],
            table.log(2, f"checkpoint.{uuid.uuid4()}{kind[2:]}"),
        )
        write(path, lines(top)) if kind == "v2.json" else write_checkpoint(path, top)
    write_checkpoint(table.log(3, f"checkpoint.{1:010}.{2:010}.parquet"), table.first)  # never finished
    write(table.root / "_delta_log/_last_checkpoint", b'{"version": 99}')
    table.log(0).unlink()
    table.log(1).unlink()
    assert ids(table.root) == list(range(6, 12))
    assert ids(table.root, "@version.2") == list(range(3, 9))
    assert "only 2 to 3" in refusal(table.root, "@version.1/data.csv")
    needed.unlink()
    assert ("s.parquet" if kind.startswith("v2") else "1.json is missing") in refusal(table.root)


@pytest.mark.parametrize(
    ("count", "row_group_size"), [(9000, 8200), pytest.param(4100, 1, marks=pytest.mark.heavy)]
)
def test_every_row_of_a_long_checkpoint_counts(table, count, row_group_size):
    """It is read in parts, and any of them may hold the protocol and the metadata."""
    rng = random.Random(SEED)
    bounds = {"numRecords": 1, "minValues": {"id": -1}, "maxValues": {"id": -1}}
    actions = [add(f"absent-{i}.parquet", 1, stats=bounds) for i in range(count)]
    for action in [*table.first, *(numbered(table, f"{i}.parquet", 3 * i) for i in range(9))]:
        actions.insert(rng.randrange(len(actions) + 1), action)
    write_checkpoint(table.log(0, "checkpoint.parquet"), actions, row_group_size)
    table.log(0).unlink()
    assert ids(table.root, "id>=0") == list(range(27))
    assert pruned_by_metadata(json.loads(cat(table.root.parent, "t/id>=0/explain.json"))) == count


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "the file is empty"),
        (b'{"add": {"path": "a.parq', "damaged JSON"),
        (b'{"add": {"path": "a%00.parquet"}}', "no valid path"),
        (b"[" * 500 + b"]" * 500, "limit of 400 levels"),
    ],
)
def test_a_damaged_commit_is_named(table, content, words):
    write(table.log(1), content)
    assert words in (message := refusal(table.root))
    assert table.log(1).name in message


@pytest.mark.parametrize("feature", ["catalogManaged", "somethingNew"])
def test_an_unknown_reader_feature_is_refused_by_name(table, mount, feature):
    table.commit(numbered(table, "a.parquet", 0))
    table.commit(delta_protocol("deletionVectors", feature))
    code, message = mount(table.root.parent).failure("t/data.csv")
    assert (code, feature in message) == (errno.ENOTSUP, True)


def test_partition_values_come_from_the_log(tmp_path):
    values = {"string": "null", "byte": "-5", "float": "1.5E2", "decimal(5,2)": "1.50", "boolean": "true"}
    values |= {
        "date": "2026-12-24",
        "timestamp": "2026-12-24 01:02:03.000004",
        "timestamp_ntz": "2026-12-24 01:02:03",
    }
    names = {f"c{i}": kind for i, kind in enumerate(values)}
    table = Delta(tmp_path / "t", {"id": "long"} | names, names)
    write(table.root / "c0=wrong/a+b %.parquet", {"id": [1], "c0": ["stored"]})
    table.commit(
        add("c0=wrong/a+b%20%25.parquet", partition=dict(zip(names, values.values(), strict=True))),
        table.file("d.parquet", {"ID": [2], "c0": ["stored"]}, dict.fromkeys(names, "") | {"c1": None}),
    )
    printed = [
        1,
        "null",
        -5,
        150.0,
        1.5,
        True,
        "2026-12-24",
        "2026-12-24 01:02:03.000004Z",
        "2026-12-24 01:02:03",
    ]
    assert [list(row.values()) for row in rows(table.root)] == [printed, [2] + [None] * len(names)]
    assert rows(table.root, "c0 is null/@cols._file") == [{"_file": "d.parquet"}]
    assert b"taken as UTC" in run("cat", tmp_path, "t/README.txt").stdout


@pytest.mark.parametrize("mode", ["name", "id"])
def test_column_mapping(tmp_path, mode):
    def mapped(number, physical):
        return "long", {"delta.columnMapping.id": number, "delta.columnMapping.physicalName": physical}

    columns = {"a": mapped(1, "b"), "b": mapped(2, "a"), "p": mapped(3, "col-3")}
    table = Delta(tmp_path / "t", columns, ["p"], ["columnMapping"], **{"delta.columnMapping.mode": mode})
    stored = [
        pa.field(name, pa.int64(), metadata={"PARQUET:field_id": n}) for name, n in (("a", "1"), ("b", "2"))
    ]
    table.commit(table.file("f.parquet", pa.table([[10], [20]], pa.schema(stored)), {"col-3": "7"}))
    assert rows(table.root, "p=7") == [
        {"a": 20, "b": 10, "p": 7} if mode == "name" else {"a": 10, "b": 20, "p": 7}
    ]


AT = pa.array([datetime(1900, 1, 1, 0, 0, 30, 999, UTC)])


@pytest.mark.parametrize(
    "kind, values, low, high, matching, excluded",
    [
        (
            "timestamp",
            AT,
            "1900-01-01T00:00:30.000Z",
            "1900-01-01T00:00:30.000Z",
            "x > '1900-01-01T00:00:30.0005'",
            "x > '1900-01-01T00:00:31'",
        ),
        (
            "timestamp",
            AT,
            "1900-01-01T00:09:51+00:09",
            "1900-01-01T00:09:51+00:09",
            "x < '1900-01-01T00:00:31'",
            "x > '1900-01-02'",
        ),
        ("string", ["ab🙂"], "ab", "ab\ufffd", "x = 'ab🙂'", "x = 'ad'"),
        ("string", ["abé"], "ab", "ab\x7f", "x = 'abé'", "x < 'ab'"),
        ("string", ["abc"], "ab", "ab", "x <> 'ab'", "x = 'b'"),
        ("double", [1.0, float("nan")], 1.0, 1.0, "x <> 1", "x = 2"),
        ("double", pa.array([0.1], pa.float32()), 0.1, 0.1, "x > 0.1", "x > 0.2"),
        ("long", [2**53 + 1], 2**53 + 1, 2**53 + 1, f"x = {2**53 + 1}", f"x = {2**53}"),
        ("decimal(5,2)", pa.array([1], pa.decimal128(5, 2)), 100, 100, "x = 1", "x is null"),
    ],
)
def test_bounds_are_trusted_only_as_far_as_writers_keep_them(
    tmp_path, kind, values, low, high, matching, excluded
):
    table = Delta(tmp_path / "t", {"x": kind})
    stats = {
        "numRecords": len(values),
        "minValues": {"x": low},
        "maxValues": {"x": high},
        "nullCount": {"x": 0},
    }
    table.commit(table.file("a.parquet", {"x": values}, stats=stats))
    assert len(rows(table.root, matching)) == 1
    (table.root / "a.parquet").unlink()
    assert rows(table.root, excluded) == []
    assert "a.parquet" in refusal(table.root, f"{excluded}/@off.manifest/data.csv")


def test_explain_shows_the_step(table):
    table.commit(*[numbered(table, f"{i}.parquet", 3 * i) for i in range(4)])
    assert pruned_by_metadata(json.loads(run("cat", table.root.parent, "t/id=4/explain.json").stdout)) == 9


def test_a_commit_costs_only_itself(table, mount):
    padding = {"commitInfo": {"operation": "WRITE", "padding": "x" * 500_000}}
    table.commit(padding, numbered(table, "b.parquet", 0))
    view = mount(table.root.parent, "-o", "refresh=0")
    assert view.text("t/count.txt") == "3\n"
    before, inode = view.proc("io", "rchar"), (view / "t/id=1/data.csv").stat().st_ino
    table.commit(numbered(table, "a.parquet", 3))
    assert view.text("t/@header.no/data.csv").split() == list("345012")
    assert view.proc("io", "rchar") - before < 100_000
    assert (view / "t/id=1/data.csv").stat().st_ino == inode


def test_a_table_that_is_made_again_is_read_again(table, mount):
    table.commit(numbered(table, "a.parquet", 0))
    view = mount(table.root.parent, "-o", "refresh=0")
    assert view.text("t/data.csv") == "id\n0\n1\n2\n"
    shutil.rmtree(table.root)
    again = Delta(table.root, {"id": "long"})
    again.commit(numbered(again, "a.parquet", 7, 1))
    again.commit(delta_metadata({"id": "long", "more": "void"}))
    assert view.text("t/data.csv") == "id,more\n7,\n"


def test_an_open_file_keeps_its_version(table, mount):
    added = numbered(table, "a.parquet", 0)
    table.commit(added)
    view = mount(table.root.parent, "-o", "refresh=0")
    with (view / "t/stream.csv").open() as file:
        table.commit(remove(added), table.with_vector(added, [0]))
        assert view.text("t/stream.csv") == "id\n1\n2\n"
        assert file.read() == "id\n0\n1\n2\n"


def test_times_are_in_commit_timestamps_or_mtimes(table):
    table.commit(numbered(table, "a.parquet", 0, 1))
    table.commit(
        {"commitInfo": {"inCommitTimestamp": 3 * 86_400_000, "operation": "A\nB"}},
        numbered(table, "b.parquet", 1, 1),
    )
    for version in range(3):
        os.utime(table.log(version), (version * 86_400,) * 2)
    assert ids(table.root, "@asof.1970-01-03T23:59:59.9999") == [0]
    assert ids(table.root, "@asof.1970-01-04") == [0, 1]
    assert run("cat", table.root.parent, "t/history.txt").stdout.endswith(
        b"\n2\t1970-01-04 00:00:00Z\tA%0AB\n"
    )


def test_json_reads_the_same_however_it_is_spelt(tmp_path):
    rng, table = random.Random(SEED), Delta(tmp_path / "t", {"id": "long", "p": "string"}, ["p"])
    values = ["".join(rng.choices('a"\\/\b\n\t\0{}[],: é日🙂', k=rng.randrange(1, 9))) for _ in range(40)]
    text = ""
    for number, value in enumerate(values):
        action = table.file(f"{number:02}.parquet", {"id": [number]}, {value: "decoy", "p": value})
        action["add"] = {"tags": {value: [[], {}, -1.5e300, None, {"path": value}]}} | action["add"]
        spacing = rng.choice([(",", ":"), (" ,\t", " : ")])
        text += json.dumps(action, ensure_ascii=rng.random() < 0.5, separators=spacing) + rng.choice(
            ["\n", "\r\n"]
        )
    write(table.log(1), text.rstrip().encode())
    assert [row["p"] for row in rows(table.root)] == values


def test_files_that_were_caught_unfinished_are_read_again(table, mount):
    view = mount(table.root.parent, "-o", "refresh=0")
    assert view.text("t/count.txt") == "0\n"
    write(table.log(1), b"")
    assert "the file is empty" in view.failure("t/data.csv")[1]
    write(table.root / "a.parquet", b"")
    table.commit(add("a.parquet"))
    assert "a.parquet" in view.failure("t/data.csv")[1]
    write(table.root / "a.parquet", {"id": [1]})
    assert view.text("t/data.csv") == "id\n1\n"


def test_a_vacuum_under_an_open_file_is_estale(table, mount):
    table.commit(*(files := [numbered(table, f"{i:03}.parquet", i * 20_000, 20_000) for i in range(100)]))
    view = mount(table.root.parent, "-o", "memory_limit=16M")
    with (view / "t/stream.csv").open("rb") as file:
        table.commit(*map(remove, files))
        for path in table.root.glob("*.parquet"):
            path.unlink()
        with pytest.raises(OSError) as caught:
            file.read()
    assert caught.value.errno == errno.ESTALE
