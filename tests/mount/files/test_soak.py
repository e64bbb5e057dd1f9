"""64 readers of every kind of source, while tables are committed to and vacuumed, servers are killed,
cache_dir is deleted, midnight passes and the configuration is reloaded.

SOAK_SECONDS is the least length of the run. Readers and writers all act together, once every SOAK_PAUSE
seconds, so a long run can be light on the machine and still have them collide.
"""

import collections
import errno
import functools
import itertools
import os
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import changing_tables
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from changing_tables import DAY_SECONDS, DAYS, K_COUNT, LATE_DAY_NUMBER, version_rows
from database import shared_server
from harness import IS_SANITIZED, SEED
from numbered import read_without_stat, replace
from object_store import Proxy
from reading import WAYS
from view_sources import eventually, write_zone
from waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SECONDS = float(os.environ.get("SOAK_SECONDS", "2"))
PAUSE_SECONDS = float(os.environ.get("SOAK_PAUSE", "0.5"))
IS_LONG = SECONDS >= 60  # enough to warm up first, and to wait until idle files are closed
READERS = 64
MOST_IDLE_FILES = 64
MOST_SOCKETS = 64 + 8  # the daemon's pools for S3 and for MySQL
MOST_IDLE_THREADS = 8 + 4 + 4  # for requests, the workers, and those with a job of their own
LIMIT_MIB, LEAST_LIMIT_MIB = 48, 4
NAMED_BOUND = 20  # each table's named view shows the rows whose k is below it
SORT = "@sort.-id"
SHAPES = [".", ".", SORT, "@distinct", "@sample.1"]  # none changes the set of rows
HEADER = b"id,k,day,name"
# A file may be vacuumed or a server down. In a mapping, any failure is EFAULT.
EXPECTED_ERRORS = {"ESTALE", "EIO", "EFAULT"}


def pause(rng):
    """Sleeps until everyone's next turn, and a moment more, so that the order within a turn varies."""
    time.sleep(PAUSE_SECONDS - time.time() % PAUSE_SECONDS + rng.random() * PAUSE_SECONDS / 10)


def read_slowly(path):
    """Holds the file open through a turn or two of changes."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        start = os.read(descriptor, random.choice([0, 100, 20_000]))
        for _ in range(random.randint(1, 2)):
            pause(random)
        return start + b"".join(iter(lambda: os.read(descriptor, 1 << 16), b""))
    finally:
        os.close(descriptor)


def as_line(row):
    return "{},{},{},{}".format(*row).encode()


@functools.lru_cache(200)
def batch_lines(batch):
    return [(row[1], row[2], as_line(row)) for row in changing_tables.batch_rows(batch)]


@dataclass
class Question:
    table: str
    is_named: bool
    bound: int
    is_of_today: bool
    shape: str
    file: str

    @property
    def path(self):
        root = f"{self.table}-named" if self.is_named else self.table
        return f"{root}/k.lt.{self.bound}/{'day=today' if self.is_of_today else '.'}/{self.shape}/{self.file}"

    def lines(self, version, day):
        """In the order of the ids."""
        ks = set(range(min(self.bound, NAMED_BOUND) if self.is_named else self.bound))
        kept = {batch: ks - deleted for batch, deleted in version.items()}
        return [
            line
            for batch in sorted(version)
            for k, its_day, line in batch_lines(batch)
            if k in kept[batch] and (its_day == day or not self.is_of_today)
        ]

    def parse(self, content):
        """The file's lines, after its header. A named view's separator changes with each reload."""
        if self.file == "data.parquet":
            columns = pq.read_table(pa.BufferReader(content), use_threads=False).to_pydict()
            return [as_line(row) for row in zip(*columns.values(), strict=True)]
        if self.is_named and b"," not in content:
            content = content.replace(b";", b",")
        header, *lines, end = content.split(b"\n")
        assert (header, end) == (HEADER, b""), self.path
        return lines

    def is_answered_by(self, content, versions, days):
        answers = (self.lines(version, day) for version in reversed(versions) for day in days)
        if self.file == "count.txt":
            return any(content == b"%d\n" % len(lines) for lines in answers)
        got = self.parse(content)
        if self.shape == SORT:
            return got[::-1] in answers
        got.sort()  # each source has an order of its own
        return any(len(lines) == len(got) and sorted(lines) == got for lines in answers)


class Soak:
    def __init__(self, folder, mount):
        self.folder, self.rng = folder, random.Random(SEED)
        self.database, self.proxy = shared_server(), Proxy()
        self.tables = {
            "delta": changing_tables.DeltaRewritten(folder / "delta"),
            "vectors": changing_tables.DeltaWithVectors(folder / "vectors"),
            "iceberg": changing_tables.IcebergRewritten(folder / "iceberg"),
            "s3": changing_tables.DeltaInS3(folder / "s3"),
            "mysql": changing_tables.Database(self.database),
        }
        self.writing = {name: threading.Lock() for name in self.tables}
        self.outcomes, self.events = collections.Counter(), collections.Counter()
        self.counting, self.is_over = threading.Lock(), threading.Event()
        self.zone_count = 0
        for name in ("empty", "temporary"):
            (folder / name).mkdir()
        self.set_midnight(int(time.time()))
        self.configure(LIMIT_MIB)
        env = {"TZDIR": str(folder / "zones"), "TMPDIR": str(folder / "temporary"), "AWS_MAX_ATTEMPTS": "4"}
        with (folder / "log").open("w") as log:
            self.view = mount(folder / "empty", "-c", folder / "ini", env=self.proxy.env | env, stderr=log)

    def count(self, counter, key):
        with self.counting:
            counter[key] += 1

    def set_midnight(self, midnight):
        """Makes a zone in which the late day starts at that time."""
        self.midnight = midnight
        self.zone_count += 1
        write_zone(self.folder / f"zones/Zone{self.zone_count}", LATE_DAY_NUMBER * DAY_SECONDS - midnight)

    def configure(self, limit_mib):
        text = f"[mount]\nrefresh = 0.05\nmemory_limit = {limit_mib}M\nthreads = {self.rng.randint(1, 4)}\n"
        text += f"cache_dir = cache\ncache_limit = 2M\ntimezone = Zone{self.zone_count}\n"
        separator = self.rng.choice(["comma", "semicolon"])
        for name, table in self.tables.items():
            text += f"[table {name}]\n{table.keys}\n"
            text += f"[view {name}-named]\ntable = {name}\nwhere = k < {NAMED_BOUND}\nsep = {separator}\n"
        self.marker = f"marker{self.rng.getrandbits(64)}"
        replace(self.folder / "ini", f"{text}[view {self.marker}]\ntable = vectors\n".encode())

    def reload(self, limit_mib=LIMIT_MIB):
        self.configure(limit_mib)
        self.view.daemon.send_signal(signal.SIGHUP)
        eventually(lambda: self.marker in os.listdir(self.view.root))

    def pass_midnight(self):
        self.set_midnight(int(time.time() + PAUSE_SECONDS) + 1)
        self.reload()
        time.sleep(max(0, self.midnight - time.time()))

    def delete_cache(self):
        shutil.rmtree(self.folder / "cache", ignore_errors=True)  # the daemon may be adding to it

    def kill_s3(self):
        self.proxy.kill()
        time.sleep(self.rng.random() * PAUSE_SECONDS)
        self.proxy = Proxy(port=self.proxy.server_port)

    def kill_mysql(self):
        with self.writing["mysql"]:
            self.database.kill()
            self.database.start()

    def disturb(self, seconds):
        """Each disturbance comes at least once. Calm spells follow, in which state can pile up."""
        end = time.monotonic() + seconds
        ways = [self.kill_s3, self.delete_cache, self.pass_midnight, self.kill_mysql, self.reload]
        for turn, way in enumerate(itertools.cycle(ways)):
            for _ in range(1 if turn < len(ways) else self.rng.choice([1, 1, 1, 1, 2, 20])):
                if self.is_over.is_set() or (turn >= len(ways) and time.monotonic() > end):
                    return
                pause(self.rng)
            way()
            self.count(self.events, way.__name__)

    def write(self, name, rng):
        pause(rng)
        with self.writing[name]:
            self.tables[name].commit(rng)
            self.count(self.events, "commit")
            if name != "mysql" and len(self.tables[name].versions) % 4 == 0:
                self.tables[name].vacuum()
                self.count(self.events, "vacuum")

    def read(self, rng):
        pause(rng)
        question = Question(
            table=rng.choice(list(self.tables)),
            is_named=rng.random() < 0.4,
            bound=rng.choice([2, 9, K_COUNT]),
            is_of_today=rng.random() < 0.3,
            shape=rng.choice(SHAPES),
            file=rng.choice(["data.csv"] * 8 + ["data.parquet", "count.txt"]),
        )
        way = rng.choice([*WAYS, read_slowly] if question.file == "data.csv" else [read_without_stat])
        versions = self.tables[question.table].versions
        oldest, started = max(0, len(versions) - 10), time.time()
        try:
            content = way(self.view / question.path)
        except OSError as error:
            self.count(self.outcomes, (question.table, errno.errorcode[error.errno]))
            return
        days = DAYS[1:] if started > self.midnight else DAYS
        if content is not None and not question.is_answered_by(content, versions[oldest:], days):
            copy = self.folder / f"wrong-{threading.get_ident()}"
            copy.write_bytes(content)
            pytest.fail(f"{way.__name__} of {question.path} gave {copy}, not {versions[oldest:]} on {days}")
        self.count(self.outcomes, (question.table, "killed" if content is None else "checked"))

    def repeat(self, action, number):
        rng = random.Random(f"{SEED} {number} {self.zone_count}")
        try:
            while not self.is_over.is_set():
                action(rng)
        finally:
            self.is_over.set()

    def run(self, seconds):
        actions = [self.read] * READERS + [functools.partial(self.write, name) for name in self.tables]
        self.is_over.clear()
        with ThreadPoolExecutor(len(actions)) as pool:
            jobs = [pool.submit(self.repeat, action, number) for number, action in enumerate(actions)]
            try:
                self.disturb(seconds)
            finally:
                self.is_over.set()
        for job in jobs:
            job.result()

    def shows_last_version(self, name):
        expected = [HEADER, *map(as_line, version_rows(self.tables[name].versions[-1]))]
        return sorted(self.view.read(f"{name}/data.csv").splitlines()) == sorted(expected)

    def descriptors(self):
        """How many of each kind the daemon has open."""
        kinds = {"socket:": "sockets", f"{self.folder}/temporary": "temporary", f"{self.folder}/": "files"}
        counts = collections.Counter()
        for link in Path(f"/proc/{self.view.daemon.pid}/fd").iterdir():
            with suppress(FileNotFoundError):
                target = os.readlink(link) if link.name != "2" else "the log"
                counts[next((kinds[start] for start in kinds if target.startswith(start)), "others")] += 1
        return counts

    def come_to_rest(self):
        """Returns the resident KiB and the descriptors, once a tiny budget has emptied the caches. Had any
        of the budget leaked, reading within that would fail."""
        eventually(lambda: all(map(self.shows_last_version, self.tables)))
        self.reload(LEAST_LIMIT_MIB)
        assert all(map(self.shows_last_version, self.tables))
        self.reload(1)
        wait_until(lambda: not self.descriptors()["temporary"], "every temporary file is closed")
        most_files = 0 if IS_LONG else MOST_IDLE_FILES
        wait_until(lambda: self.descriptors()["files"] <= most_files, "source files are closed")
        wait_until(lambda: self.view.proc("status", "Threads") <= MOST_IDLE_THREADS, "idle threads end")
        usage = self.view.proc("status", "RssAnon"), self.descriptors()
        self.reload()
        return usage


def test_every_read_is_one_whole_version_and_usage_ends_level(tmp_path, mount, request):
    soak = Soak(tmp_path, mount)
    request.addfinalizer(lambda: soak.proxy.close())
    if IS_LONG:
        soak.run(SECONDS / 4)
    early_kib, early = soak.come_to_rest()
    soak.run(SECONDS * 3 / 4 if IS_LONG else SECONDS)
    late_kib, late = soak.come_to_rest()
    peak_kib = soak.view.proc("status", "VmHWM")
    print(f"\nevents: {dict(soak.events)}\nreads: {sorted(soak.outcomes.items())}")
    print(f"at rest: {early_kib} KiB and {dict(early)}, then {late_kib} KiB and {dict(late)}")
    print(f"peak: {peak_kib} KiB")

    assert {outcome for _, outcome in soak.outcomes} <= {"checked", "killed", *EXPECTED_ERRORS}
    assert all(soak.outcomes[name, "checked"] for name in soak.tables)
    assert late["sockets"] <= MOST_SOCKETS and late["others"] <= early["others"]
    assert not list((tmp_path / "temporary").iterdir())
    assert IS_SANITIZED or peak_kib < (LIMIT_MIB + 32) * 1024
    assert IS_SANITIZED or not IS_LONG or late_kib < early_kib + 8192
