"""Spark, with two executor processes, reads a view's parts in several tasks. Needs pyspark and Java.

The driver and each executor have a working directory of their own. So /proc/self/cwd/view is one
path that leads each of them to its own mount, as /view does on the machines of a cluster.
"""

import datetime as dt
import os
from decimal import Decimal
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lake_craft import Delta, remove
from recipes import SAMPLE, recipe

pytestmark = pytest.mark.spark

OWN_MOUNT = SimpleNamespace(root=Path("/proc/self/cwd/view"))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Spark's home and the driver's working directory. Spark makes the executors' below it."""
    import pyspark

    folder = tmp_path_factory.mktemp("spark")
    for name in ("bin", "jars"):
        (folder / name).symlink_to(Path(pyspark.__file__).parent / name)
    return folder


@pytest.fixture(scope="module")
def spark(home):
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.sql.files.minPartitionNum": "8",
        # No task starts until both executors can take one.
        "spark.cores.max": "2",
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "600s",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")  # starts sooner
        patch.chdir(home)
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with builder.getOrCreate() as session:
            yield session


def assert_read_in_tasks(frame, key, expected):
    rows = frame.selectExpr("*", "spark_partition_id() as task").collect()
    got = sorted((row.asDict(recursive=True) for row in rows), key=lambda row: row[key])
    assert len({row.pop("task") for row in got}) >= 3
    assert got == expected


def test_recipe(spark, mount):
    frames = {"spark": spark}
    exec(recipe("Spark", mount(SAMPLE)), frames)
    expected = pq.read_table(SAMPLE / "orders", filters=[("status", "=", "F")]).to_pylist()
    assert_read_in_tasks(frames["orders"], "orderkey", expected)
    assert_read_in_tasks(frames["from_csv"], "orderkey", expected)


def test_awkward_values_and_empty_parts(spark, mount, tmp_path):
    notes = ["a,b", 'say "hi"', "two\nlines", "back\\slash", "Zürich 😀", None]
    ids = range(10000)
    table = pa.table(
        {
            "id": ids,
            "note": [notes[i % len(notes)] for i in ids],
            "price": pa.array([Decimal(i - 5000).scaleb(-2) for i in ids], pa.decimal128(9, 2)),
            "ratio": [i / 7 * 10.0 ** (i % 40 - 20) for i in ids],
            "day": [dt.date(1960, 1, 1) + dt.timedelta(i) for i in ids],
            "nested": [{"tags": [i, None][: i % 3]} for i in ids],
        }
    )
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=2000)
    view = f"file://{mount(tmp_path).root}/t/id.ge.2500"
    frame = spark.read.parquet(f"{view}/@parts.parquet.5")
    assert_read_in_tasks(frame, "id", table.slice(2500).to_pylist())

    flat = table.drop_columns("nested")
    parts = f"{view}/@cols.{','.join(flat.column_names)}/@parts.csv.5"
    frame = spark.read.csv(parts, schema=frame.drop("nested").schema, header=True, escape='"', multiLine=True)
    assert_read_in_tasks(frame, "id", flat.slice(2500).to_pylist())


def stock_files(table, days, count):
    """The actions that add a file for each day. Every other item is out of stock."""
    rows = [{"day": [day] * 100, "item": range(100), "count": [count, 0] * 50} for day in days]
    return [table.file(f"{part['day'][0]}-{count}.parquet", part, row_group_size=25) for part in rows]


@pytest.mark.parametrize("commits", [False, True], ids=["unchanged", "committed to between the mounts"])
def test_each_executor_reads_through_its_own_mount(spark, home, mount, tmp_path, commits):
    table = Delta(tmp_path / "stock", dict.fromkeys(["day", "item", "count"], "long"))
    table.commit(*(files := stock_files(table, range(1, 7), 5)))
    expected = {(day, item, 5) for day in range(1, 7) for item in range(0, 100, 2)}
    early = mount(tmp_path, "-o", "refresh=1000,threads=1")
    assert early.text("stock/count.txt") == "600\n"
    if commits:
        table.commit(
            *map(remove, files[1:3]), table.with_vector(files[2], [0, 2]), *stock_files(table, [0], 9)
        )
        expected -= {(2, item, 5) for item in range(100)} | {(3, 0, 5), (3, 2, 5)}
        expected |= {(0, item, 9) for item in range(0, 100, 2)}
    late, drivers = mount(tmp_path, "-o", "memory_limit=64M"), mount(tmp_path)
    unpinned = "stock/count.gt.0/@parts.csv.8/part-00000.csv"
    assert (early.read(unpinned) != late.read(unpinned)) == commits

    executors = sorted(home.glob("work/*/*"))
    for folder, view in zip([home, *executors], [drivers, early, late], strict=True):
        (folder / "view").unlink(missing_ok=True)
        (folder / "view").symlink_to(view.root)
    frames = {"spark": spark}
    exec(recipe("Spark on several machines", OWN_MOUNT), frames)
    table.commit(*stock_files(table, [7], 1))  # too late for this job

    sent_before = [view.proc("io", "wchar") for view in (early, late)]
    where = "reflect('java.lang.System', 'getProperty', 'user.dir')"
    rows = frames["stock"].selectExpr("day", "item", "count", where).collect()
    assert sorted(row[:3] for row in rows) == sorted(expected)
    assert {Path(row[3]) for row in rows} == set(executors)
    least_part_bytes = min(os.path.getsize(urlsplit(url).path) for url in frames["stock"].inputFiles())
    for view, before in zip((early, late), sent_before, strict=True):
        assert view.proc("io", "wchar") - before >= least_part_bytes
