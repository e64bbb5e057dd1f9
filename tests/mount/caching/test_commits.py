"""After an append or a commit, a mount opens none of the table's old files to size a view."""

import ctypes
import os
import struct
import uuid

import pyarrow as pa
import pytest
from kept_tables import check_file, csv_of_rows, rows_of
from lake_craft import Delta, Iceberg, lines, path_of, with_ids, write

COLUMNS = {"id": "long", "k": "long", "word": "string"}
NOTES = {"notes": "x" * 40_000}  # together, the footers take more than a quarter of the memory
IN_ACCESS, IN_ISDIR = 1, 0x40000000


def files_read_by(top, action):
    """By inotify, which sees reads through descriptors that were already open too."""
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        folders = [top, *(path for path in top.rglob("*") if path.is_dir())]
        watched = {libc.inotify_add_watch(events.fileno(), bytes(each), IN_ACCESS): each for each in folders}
        action()
        data, found = events.read(2**20), set()
    while data:
        watch, mask, _, size = struct.unpack_from("iIII", data)
        if not mask & IN_ISDIR:
            found.add(watched[watch] / data[16 : 16 + size].rstrip(b"\0").decode())
        data = data[16 + size :]
    return found


def with_large_footer(rows):
    return pa.Table.from_pylist(rows, metadata=NOTES)


def directory(root):
    def append(number, rows):
        write(root / f"{number:03}.parquet", with_large_footer(rows))
        return rows

    return append


def delta(root):
    """Every third file has a deletion vector, and every tenth commit a checkpoint."""
    table, live = Delta(root, COLUMNS), []

    def append(number, rows):
        added = table.file(f"{number:03}.parquet", with_large_footer(rows))
        live.append(table.with_vector(added, [0]) if number % 3 == 0 else added)
        table.commit(live[-1])
        if table.version % 10 == 0:
            checkpoint(table, live)
        return rows[number % 3 == 0 :]

    return append


def checkpoint(table, live):
    write(table.log(table.version, f"checkpoint.{uuid.UUID(int=1)}.json"), lines([*table.first, *live]))


def iceberg(root):
    """Every third file has a delete file."""
    table = Iceberg(root, COLUMNS)

    def append(number, rows):
        data = table.stored(with_ids(pa.Table.from_pylist(rows), table.ids).replace_schema_metadata(NOTES))
        table.more["metadata-log"] = [{"metadata-file": f"v{i + 1}.metadata.json"} for i in range(number)]
        table.commit(data, *[table.positions([path_of(data)], [0], f143=path_of(data))] * (number % 3 == 0))
        return rows[number % 3 == 0 :]

    return append


@pytest.mark.parametrize(
    ("kind", "setting"), [(directory, ""), (directory, "schema = last"), (delta, ""), (iceberg, "")]
)
def test_only_new_files_are_read(kind, setting, tmp_path, mount):
    root = tmp_path / "t"
    append = kind(root)
    rows = [row for number in range(67) for row in append(number, rows_of(number, 4))]
    (tmp_path / ".ini").write_text(f"[mount]\nrefresh = 0\nmemory_limit = 16M\n{setting}\n")
    view = mount(tmp_path, "-c", tmp_path / ".ini")

    def check():
        assert (view / "t/data.csv").stat().st_size == len(csv_of_rows(rows))
        assert view.text("t/k=2/count.txt") == f"{sum(row['k'] == 2 for row in rows)}\n"

    assert len(files_read_by(root, check)) >= 67
    for number in range(67, 71):
        old = set(root.rglob("*"))
        rows += append(number, rows_of(number, 4))
        read = files_read_by(root, check)
        assert read and not read & old
    check_file(view / "t/data.csv", csv_of_rows(rows))
