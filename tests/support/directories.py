"""Shorthands for tests of tables that are directories."""

import json
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
from harness import run
from pyarrow import orc


def write_files(root, files, **parquet_options):
    """Writes bytes as they are, and columns as ORC if the name says so, else as Parquet."""
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            path.write_bytes(content)
        elif name.lower().endswith(".orc"):
            orc.write_table(pa.table(content), path)
        else:
            pq.write_table(pa.table(content), path, **parquet_options)


def ids(*values):
    return {"id": list(values)}


def rows(*values):
    return "id\n" + "".join(f"{value}\n" for value in values)


def kept(view, path):
    """The ids of a view's rows."""
    return [int(line) for line in view.text(f"{path}/@cols.id/data.csv").split()[1:]]


def check_report(source, *flags):
    done = run("check", *flags, source, check=False)
    return (done.stdout + done.stderr).decode()


def spark_batch(*names, root="hdfs://old-cluster:8020/jobs/out", action="add"):
    """A file of _spark_metadata, with the members of Spark's SinkFileStatus."""
    facts = {"size": 1, "isDir": False, "modificationTime": 0, "blockReplication": 1, "blockSize": 1}
    lines = [json.dumps({"path": f"{root}/{quote(name, '/=')}", **facts, "action": action}) for name in names]
    return "\n".join(["v1", *lines]).encode()
