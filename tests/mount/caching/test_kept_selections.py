"""A file's selection outlasts a snapshot, but nothing else that chose its rows. Each change here
selects as many rows as before, so no count can give a stale selection away."""

import pyarrow as pa
from kept_tables import check_file, csv_of_rows, put, rows_of
from lake_craft import Delta, remove

AT_ONCE = ("-o", "refresh=0")
ROWS = [row | {"k": i % 5} for i, row in enumerate(rows_of(1))]


def with_k(k, rows=ROWS):
    return [row for row in rows if row["k"] == k]


def check_rows(view, path, rows, columns=("id", "k", "word")):
    assert view.read(f"{path}/stream.csv") == csv_of_rows(rows, columns)
    check_file(view / path / "data.csv", csv_of_rows(rows, columns))


def test_named_views_share_none_with_each_other_or_their_table(tmp_path, mount):
    put(tmp_path / "t/a.parquet", ROWS)
    (tmp_path / ".ini").write_text("".join(f"[view v{k}]\ntable = t\nwhere = k = {k}\n" for k in (1, 2)))
    view = mount(tmp_path, "-c", tmp_path / ".ini")
    for name, rows in [("t", ROWS), ("v1", with_k(1)), ("v2", with_k(2))]:
        check_rows(view, f"{name}/id.ge.100050", [row for row in rows if row["id"] >= 100050])


def test_other_keys(tmp_path, mount):
    put(tmp_path / "t/a.parquet", ROWS)
    (tmp_path / ".ini").write_text("[view v]\ntable = t\nkeys = k:.keys\n")
    (tmp_path / ".keys").write_text("0\n")
    view = mount(tmp_path, "-c", tmp_path / ".ini", *AT_ONCE)
    for k in range(3):
        (tmp_path / ".next").write_text(f"{k}\n")
        (tmp_path / ".next").rename(tmp_path / ".keys")
        check_rows(view, "v", with_k(k))
        check_rows(view, "v/id.ge.100050", with_k(k, ROWS[50:]))


def test_a_replaced_file(tmp_path, mount):
    put(tmp_path / "t/a.parquet", ROWS)
    view = mount(tmp_path, *AT_ONCE)
    check_rows(view, "t/k=1", with_k(1))
    put(tmp_path / "t/a.parquet", ROWS[::-1])
    check_rows(view, "t/k=1", with_k(1)[::-1])


def test_other_deleted_rows(tmp_path, mount):
    table = Delta(tmp_path / "t", {"id": "long", "k": "long", "word": "string"})
    table.commit(last := (whole := table.file("a.parquet", pa.Table.from_pylist(ROWS))))
    view = mount(tmp_path, *AT_ONCE)
    for deleted in (1, 6):
        table.commit(remove(last))
        table.commit(last := table.with_vector(whole, [deleted]))
        check_rows(view, "t/k=1", with_k(1, ROWS[:deleted] + ROWS[deleted + 1 :]))


def test_a_partition_value_that_turns_from_zero_to_null(tmp_path, mount):
    columns = {"id": "long", "k": "long", "word": "string", "p": "long"}
    table = Delta(tmp_path / "t", columns, ["p"])
    table.commit(last := table.file("a.parquet", pa.Table.from_pylist(ROWS), {"p": "0"}))
    (tmp_path / ".ini").write_text(
        "[view v]\ntable = t\nwhere = (p = 0 and k = 1) or (p is null and k = 2)\n"
    )
    view = mount(tmp_path, "-c", tmp_path / ".ini", *AT_ONCE)
    check_rows(view, "v", [row | {"p": 0} for row in with_k(1)], tuple(columns))
    table.commit(remove(last))
    table.commit({"add": last["add"] | {"partitionValues": {"p": None}}})
    check_rows(view, "v", with_k(2), tuple(columns))


def test_another_maximum(tmp_path, mount):
    put(tmp_path / "t/a.parquet", ROWS)
    put(tmp_path / "t/b.parquet", with_k(4))
    (tmp_path / ".ini").write_text("[view v]\ntable = t\nwhere = k is max\n")
    view = mount(tmp_path, "-c", tmp_path / ".ini", *AT_ONCE)
    for path in ("v", "t/k.is.max"):
        check_rows(view, path, with_k(4) * 2)
    put(tmp_path / "t/b.parquet", higher := [row | {"k": 5} for row in with_k(4)])
    for path in ("v", "t/k.is.max"):
        check_rows(view, path, higher)
