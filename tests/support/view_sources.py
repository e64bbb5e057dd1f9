"""Small sources and configurations for the tests of paths, reports, named views and access."""

import struct

import pyarrow as pa
import pyarrow.parquet as pq
from waiting import wait_until

ROWS = 100


def write(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)


def write_people(path, rows=ROWS, **options):
    """Ten rows to a row group. Row i has team i % 4."""
    ids = range(rows)
    columns = {
        "id": ids,
        "team": [i % 4 for i in ids],
        "name": [f"n{i}" for i in ids],
        "salary": [7000 + i for i in ids],
    }
    write(path, columns, **{"row_group_size": 10, **options})


def configure(directory, text):
    """Writes a configuration that no table would take for data, and returns the flags that name it."""
    path = directory / "_sievefs.ini"
    path.write_text(text)
    return "-c", path


def write_zone(path, offset_seconds):
    """A zone file (RFC 8536, version 1) with one fixed offset."""
    path.parent.mkdir(exist_ok=True)
    counts = struct.pack(">6I", 0, 0, 0, 0, 1, 4)
    path.write_bytes(b"TZif" + bytes(16) + counts + struct.pack(">iBB", offset_seconds, 0, 0) + b"SOO\0")


def ids(view, path):
    return [int(line) for line in view.text(f"{path}/@cols.id/@header.no/data.csv").split()]


def eventually(condition):
    """Waits until the condition holds without an error."""

    def holds():
        try:
            return condition()
        except OSError:
            return False

    wait_until(holds, "the change is seen")
