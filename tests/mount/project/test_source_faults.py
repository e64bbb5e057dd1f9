"""Fails each allocation, read, system call, request and packet in turn, for the sources that need a
writer or a server. tests/unit/test_faults runs and judges the trials; this file sets the stage.

`make test` tries a few steps of each stage's first path, chosen by SEED, and `make test-all` everything.
"""

import os
import random
import re
import socket
import subprocess
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from database import shared_server
from faulty_servers import Countdown, FaultyRelay, FaultyStore
from harness import BINARY, SEED
from lake_craft import Delta, Iceberg, partition_field, path_of, remove, write
from object_store import Bucket

TRIALS = Path(BINARY).parent / "tests/unit/test_faults"
ALLOCATIONS = ["one allocation fails", "allocations keep failing"]
READS = ["one read fails", "reads keep failing", "one read is short"]
CALLS = ["one call fails", "calls keep failing"]
FAILS, IS_RETRIED = "the server fails", "the server fails and a retry hides it"
COLUMNS = {"id": "long", "key": "long", "name": "string", "part": "long"}


def numbered(first):
    ids = range(first, first + 12)
    return {"id": ids, "key": [i % 5 for i in ids], "name": [f"n{i}" for i in ids]}


def write_iceberg(root):
    """Each of its three data files loses rows to another kind of delete."""
    table = Iceberg(root, COLUMNS, [[partition_field(4)]])
    files = [table.data(numbered(12 * part), partition=[part], row_group_size=7) for part in range(3)]
    table.commit(*files)
    table.commit(
        table.positions([path_of(files[0])] * 2, [1, 8], partition=[0]),
        table.vector(path_of(files[1]), [0, 9], partition=[1]),
        table.equality({"key": [0, 1], "name": ["n25", "n31"]}, partition=[2]),
    )
    write(root / "metadata/version-hint.text", b"1")  # outdated, so a failure to see past it would show


def write_streamed(root):
    """Has enough equality deletes that their keys are merged."""
    table = Iceberg(root, {name: COLUMNS[name] for name in numbered(0)})
    table.commit(table.data(numbered(0)))
    table.commit(*(table.equality({"id": [key]}) for key in range(8)))


def write_delta(root):
    table = Delta(root, COLUMNS, ["part"])
    files = [table.file(f"{part}.parquet", numbered(12 * part), {"part": str(part)}) for part in range(3)]
    table.commit(*files)
    table.commit(remove(files[0]), remove(files[1]), table.with_vector(files[1], [0, 9]))


def write_files(root):
    write(root / "part=0/a.parquet", numbered(0), row_group_size=7)
    write(root / "part=1/b.orc", numbered(12))


@dataclass
class Stage:
    source: object
    paths: list
    settings: str = ""
    env: dict = field(default_factory=dict)
    server: object = None
    server_stride: int = 1
    emptied: object = ""  # before each trial


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    write_iceberg(folder / "iceberg")
    write_streamed(folder / "streamed")
    write_delta(folder / "delta")
    write_files(folder / "files")
    return folder


@pytest.fixture
def local(lake):
    paths = ["iceberg/key.lt.4/data.csv", "iceberg/part=2/count.txt", "iceberg/@version.1/id.lt.3/stream.csv"]
    paths += ["iceberg/history.txt", "streamed/data.csv", "delta/key.lt.4/data.csv", "view/data.parquet"]
    return Stage(lake, paths)


@pytest.fixture(scope="module")
def store(lake):
    bucket = Bucket()
    bucket.put_folder(lake)
    with closing(FaultyStore()) as store:
        yield bucket.url, store


@pytest.fixture
def s3(store):
    url, server = store
    paths = ["iceberg/key.lt.4/data.csv", "files/key.lt.4/data.csv", "delta/key.lt.4/stream.csv", ""]
    return Stage(url, paths, env=server.env | {"AWS_MAX_ATTEMPTS": "1"}, server=server)


@pytest.fixture(scope="module")
def database():
    server = shared_server()
    server.sql(
        "CREATE TABLE faulted (id BIGINT PRIMARY KEY, `key` INT, name TEXT, price DECIMAL(9, 2), note JSON);"
        "INSERT INTO faulted VALUES (1, 1, 'a', 1.5, '[1]'), (2, 3, REPEAT('b', 9000), NULL, NULL),"
        "(3, 3, NULL, 2, '{}'), (4, 7, 'd', 0, '4')"
    )
    return server


@pytest.fixture
def mysql(database, lake):
    paths = ["faulted/key.lt.4/data.csv", "faulted/name.in.a,d/stream.jsonl", "faulted/id.gt.1/count.txt"]
    paths += ["faulted/@by.key", "faulted/@sort.-key/data.parquet"]
    with closing(FaultyRelay(database.port)) as relay:
        url = f"mysql://reader@127.0.0.1:{relay.port}/db/faulted"
        settings = f"[table faulted]\nurl = {url}\npassword_file = {database.password_file}\n"
        yield Stage(lake, paths, settings, server=relay, server_stride=7)


def count_faults(stage, fault, folder, stride):
    """Returns how many were injected. Passes the trials' wishes on to the stage's server."""
    view = "[view view]\ntable = iceberg\nwhere = key > 0\nsort = name desc\n"
    (folder / "ini").write_text(f"[mount]\nthreads = 1\n{stage.settings}{view}")
    countdown, total = stage.server.countdown if stage.server else Countdown(), 0
    for path in stage.paths:
        first = random.Random(f"{SEED} {fault} {path}").randint(1, stride)
        arguments = map(str, [fault, first, stride, stage.source, folder / "ini", path, stage.emptied])
        ours, theirs = socket.socketpair()
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with (
            ours,
            subprocess.Popen([TRIALS, *arguments], stdin=theirs, env=os.environ | stage.env, **output) as job,
        ):
            theirs.close()
            for line in ours.makefile():
                ours.sendall(bytes([countdown.arm(int(line))]))
            printed = job.stdout.read()
        assert job.returncode == 0, printed
        total += int(re.search(r"(\d+) faults injected", printed)[1])
    return total


@pytest.fixture(params=["some", pytest.param("all", marks=pytest.mark.heavy)])
def inject(request, tmp_path):
    def run(stage, fault):
        stride = 1
        if request.param == "some":
            stage.paths = stage.paths[:1]
            stride = 61 if fault in ALLOCATIONS else 3 if fault in CALLS else stage.server_stride
        count = count_faults(stage, fault, tmp_path, stride)
        print(f"\n{request.node.name}: {count} faults")
        assert count > 0

    return run


@pytest.mark.parametrize("fault", ALLOCATIONS + READS + CALLS)
def test_lakes_with_deletes(local, fault, inject):
    inject(local, fault)


@pytest.mark.parametrize("fault", ALLOCATIONS + CALLS)
@pytest.mark.parametrize("state", ["empty", "filled"])
@pytest.mark.parametrize("place", ["local", "s3"])
def test_cache_dir(place, state, fault, inject, request, tmp_path):
    stage = request.getfixturevalue(place)
    stage.settings = "cache_dir = cache\n"
    stage.paths = ["files/key.lt.4/data.csv", "delta/key.lt.4/count.txt"]
    stage.emptied = tmp_path / "cache" if state == "empty" else ""
    inject(stage, fault)


@pytest.mark.parametrize("fault", ALLOCATIONS)
def test_s3_allocations(s3, fault, inject):
    inject(s3, fault)


@pytest.mark.parametrize("way", ["refuse", "hang up", "cut"])
@pytest.mark.parametrize("course", ["once", "lasting", "retried", "into cache_dir"])
def test_s3_requests(s3, course, way, inject, tmp_path):
    s3.server.way, s3.server.countdown.is_lasting = way, course == "lasting"
    s3.env["AWS_MAX_ATTEMPTS"] = "2" if course == "retried" else "1"
    if course == "into cache_dir":
        s3.settings, s3.emptied = "cache_dir = cache\n", tmp_path / "cache"
    inject(s3, IS_RETRIED if course == "retried" else FAILS)


@pytest.mark.parametrize("fault", ALLOCATIONS + CALLS)
def test_mysql_allocations_and_calls(mysql, fault, inject):
    inject(mysql, fault)


@pytest.mark.parametrize("way", ["hang up", "cut"])
@pytest.mark.parametrize("course", ["once", "lasting"])
def test_mysql_packets(mysql, course, way, inject):
    mysql.server.way, mysql.server.countdown.is_lasting = way, course == "lasting"
    inject(mysql, FAILS)
