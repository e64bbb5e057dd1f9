"""Many readers, changing sources, abandoned scans and endless paths."""

import collections
import errno
import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from harness import IS_SANITIZED, SEED
from numbered import numbered_csv, read_without_stat, replace, write_endless, write_numbered
from object_store import HANG_UP, Bucket, Proxy
from reading import WAYS
from waiting import cpu_ticks, wait_until, wait_until_busy, wait_until_idle

READERS = 64
READS = int(os.environ.get("LOAD_READS", "600"))
ROWS = 30_000
LABELS = ["aaaa", "bbbb", "longer"]  # the first two give files of one size
BOUNDS = range(2, 26, 3)
SHAPES = [".", ".", "@sort.id,name", "@distinct", "@sample.1", "@rename.k:k"]  # none changes the bytes


def failures_under_load(view, changes, reads):
    """Makes 20 changes, each given the next label, while many threads read the tables t and named.
    Checks that each completed read is one whole version, and returns the names of the errors."""
    versions = {
        bound: {numbered_csv((i for i in range(ROWS) if i % 25 < bound), label) for label in LABELS}
        for bound in BOUNDS
    }
    outcomes, wrong, is_over = [], [], threading.Event()

    def keep_reading(rng):
        while not is_over.is_set():
            bound = rng.choice(BOUNDS)
            top, shape = rng.choice(["t", "named"]), rng.choice(SHAPES)
            path = view / f"{top}/k.lt.{bound}/id.gt.-{rng.randint(1, 4)}/{shape}/data.csv"
            read = rng.choice(WAYS)
            try:
                content = read(path)
            except OSError as error:
                outcomes.append(errno.errorcode[error.errno])
                time.sleep(0.02)
                continue
            if content is not None and content not in versions[bound]:
                wrong.append((read.__name__, path, len(content)))
            outcomes.append("killed" if content is None else "checked")

    readers = [
        threading.Thread(target=keep_reading, args=[random.Random(SEED * 100 + n)]) for n in range(READERS)
    ]
    for reader in readers:
        reader.start()
    try:
        for turn, change, label in zip(range(1, 21), itertools.cycle(changes), itertools.cycle(LABELS)):
            change(label)
            due = turn * reads // 20
            wait_until(lambda due=due: outcomes.count("checked") >= due, "more reads have completed")
    finally:
        is_over.set()
        for reader in readers:
            reader.join()
    counts = collections.Counter(outcomes)
    print(f"\nreads under load: {dict(counts)}")
    assert not wrong
    assert IS_SANITIZED or view.proc("status", "VmHWM") < (64 + 32) * 1024
    return set(counts) - {"checked", "killed"}


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    """The bytes of a Parquet file for each label."""
    folder = tmp_path_factory.mktemp("contents")
    for label in LABELS:
        write_numbered(folder / label, ROWS, label, row_group_size=2500)
    return {label: (folder / label).read_bytes() for label in LABELS}


@pytest.fixture
def config(tmp_path):
    (tmp_path / ".ini").write_text("[view named]\ntable = t\n")
    return tmp_path / ".ini"


@pytest.fixture
def mount_for_load(config, mount):
    def start(source, *flags, **options):
        settings = ["-c", config, "-o", "refresh=0.05,memory_limit=64M"]
        return mount(source, *settings, *flags, stderr=subprocess.DEVNULL, **options)

    return start


def test_every_completed_read_is_one_whole_version(contents, config, mount_for_load, tmp_path):
    file = tmp_path / "t.parquet"
    file.write_bytes(contents[LABELS[0]])
    view = mount_for_load(tmp_path)

    def remove_and_restore(label):
        file.unlink()
        time.sleep(0.06)
        replace(file, contents[label])

    def reload(_):
        replace(config, f"[mount]\nthreads = {random.randint(1, 4)}\n[view named]\ntable = t\n".encode())
        view.daemon.send_signal(signal.SIGHUP)

    changes = [
        lambda label: replace(file, contents[label]),
        lambda label: file.write_bytes(contents[label]),
        remove_and_restore,
        reload,
    ]
    # A half-written source is damaged or has no data, and a named view of a missing table is a wrong setting.
    expected = {"ESTALE", "ENOENT", "EIO", "ENODATA", "EFAULT", "EINVAL"}
    assert failures_under_load(view, changes, READS) <= expected


@pytest.mark.heavy
def test_an_object_that_is_replaced_while_connections_are_cut(contents, mount_for_load):
    bucket, choose = Bucket(), random.Random(SEED)
    bucket.put("t.parquet", contents[LABELS[0]])
    with closing(Proxy()) as proxy:
        proxy.rule = lambda _: HANG_UP if choose.random() < 0.05 else None
        view = mount_for_load(bucket.url, env=proxy.env)
        changes = [lambda label: bucket.put("t.parquet", contents[label])]
        assert failures_under_load(view, changes, READS // 3) <= {"ESTALE", "EFAULT"}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    write_numbered(source / "small.parquet", 100)
    write_endless(source / "endless")
    return source


@pytest.fixture
def start():
    """Starts programs that do not outlive the test."""
    jobs = []

    def start_one(*command):
        jobs.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        return jobs[-1]

    yield start_one
    for job in jobs:
        job.kill()
    for job in jobs:
        job.wait()


def start_blocked_readers(view, start, count):
    """Each waits for a scan that finds nothing: for a size, for a page, or for a stream's bytes."""
    ways = [("stat", "data.csv"), ("head", "data.csv"), ("head", "stream.csv"), ("cat", "count.txt")]
    jobs = [
        start(program, view / f"endless/a > b/@off.all/a.gt.-{number % 8 + 1}/@header.no/{name}")
        for number, (program, name) in zip(range(count), itertools.cycle(ways))
    ]
    wait_until(lambda: view.proc("status", "Threads") > count, "every reader is waiting")
    wait_until_busy(view.daemon.pid)
    return jobs


@pytest.mark.parametrize("size", ["lazy", "eager"])
def test_slow_scans_hold_up_nothing_else_and_stop_when_abandoned(size, source, mount, start):
    view = mount(source, "-o", f"memory_limit=64M,size={size}")
    # Lookups of one name wait for each other in the kernel, so few eager ones reach the daemon.
    jobs = start_blocked_readers(view, start, READERS if size == "lazy" else 8)
    assert "data.csv" in os.listdir(view / "endless/a > b/@off.all/a.gt.-1/@header.no")
    assert view.read("small/data.csv") == numbered_csv(range(100))
    assert all(job.poll() is None for job in jobs)
    few_threads = view.proc("status", "Threads") - len(jobs) + 24
    for job in jobs:
        job.kill()
    assert all(job.wait() == -signal.SIGKILL for job in jobs)
    wait_until_idle(view.daemon.pid)
    wait_until(lambda: view.proc("status", "Threads") <= few_threads, "spare threads have ended")
    assert IS_SANITIZED or view.proc("status", "VmHWM") < (64 + 32) * 1024


@pytest.mark.parametrize("option", ["@sort.b", "@distinct"])
def test_an_abandoned_sort_holds_up_nothing_and_leaves_no_file(option, source, mount, start, tmp_path):
    view = mount(source, "-o", "memory_limit=64M,threads=2", env={"TMPDIR": str(tmp_path)})
    jobs = [start("stat", view / f"endless/a.gt.-{number}/{option}/data.csv") for number in (1, 2, 3)]
    wait_until_busy(view.daemon.pid)
    assert view.read("small/data.csv") == numbered_csv(range(100))
    for job in jobs:
        assert job.poll() is None
        job.kill()
        job.wait()
    wait_until_idle(view.daemon.pid)
    assert not [
        link for link in Path(f"/proc/{view.daemon.pid}/fd").iterdir() if tmp_path in link.resolve().parents
    ]


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_counting_up_to_a_late_part_stops_when_abandoned(extension, source, mount, start):
    """Under an offset, a part's rows depend on how many match in all the parts before it."""
    view = mount(source)
    slow = " and ".join(["a < b"] * 20)
    path = f"endless/{slow}/@off.all/@offset.5/@parts.{extension}.2000/part-01999.{extension}"
    job = start("stat", view / path)
    wait_until_busy(view.daemon.pid)
    job.kill()
    job.wait()
    ticks_at_kill = cpu_ticks(view.daemon.pid)
    wait_until_idle(view.daemon.pid)
    assert cpu_ticks(view.daemon.pid) - ticks_at_kill < 3 * os.sysconf("SC_CLK_TCK")


def test_sigterm_in_mid_scan(source, mount, start):
    view = mount(source)
    jobs = start_blocked_readers(view, start, 8)
    view.daemon.terminate()
    assert view.daemon.wait(120) == 0
    assert all(job.wait() == 1 for job in jobs)


@pytest.mark.skipif(os.geteuid() != 0, reason="a forced unmount needs root")
def test_forced_unmount_in_mid_scan(source, mount, start):
    view = mount(source)
    jobs = start_blocked_readers(view, start, 8)
    subprocess.run(["umount", "--force", "--lazy", view.root], check=True)
    assert view.daemon.wait(120) == 0
    assert all(job.wait() == 1 for job in jobs)


def test_lazy_unmount_in_mid_scan_ends_with_its_last_reader(source, mount, start):
    view = mount(source)
    jobs = start_blocked_readers(view, start, 8)
    subprocess.run(["fusermount3", "-uz", view.root], check=True)
    for job in jobs:
        job.kill()
    assert view.daemon.wait(120) == 0


@pytest.mark.parametrize("threads", [2, 16])
def test_many_readers_of_different_views_share_a_small_budget(threads, tmp_path, mount):
    write_numbered(tmp_path / "t.parquet", 130_000, row_group_size=130_000)
    whole = numbered_csv(range(130_000))
    view = mount(tmp_path, "-o", f"memory_limit=32M,threads={threads}")
    paths = [view / f"t/id.gt.-{number + 1}/data.csv" for number in range(READERS)]
    with ThreadPoolExecutor(READERS) as pool:
        assert all(pool.map(lambda path: read_without_stat(path) == whole, paths))
    assert view.read(".errors") == b""
    assert IS_SANITIZED or view.proc("status", "VmHWM") < (32 + 32) * 1024


def test_no_growth_after_many_distinct_views(source, mount):
    views = 12_000 if IS_SANITIZED else 100_000
    view = mount(source, "-o", "memory_limit=32M")
    directory = view / "small/k=1"
    program = "import os; input(); print(os.getcwd())"
    shell = subprocess.Popen(
        [sys.executable, "-c", program],
        cwd=directory,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )

    def visit(numbers):
        for number in numbers:
            path = f"{view.root}/small/id={number}/data.csv"
            if number % 25 == 0:
                assert read_without_stat(path) == numbered_csv([number] if number < 100 else [])
            else:
                os.close(os.open(path, os.O_PATH))

    def usage_after(first, end):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(visit, [range(first + share, end, 4) for share in range(4)]))
        return view.proc("status", "VmRSS"), len(list(Path(f"/proc/{view.daemon.pid}/fd").iterdir()))

    with shell, open(view / "small/k=2/data.csv", "rb") as held:
        early_kib, early_descriptors = usage_after(0, views // 2)
        late_kib, late_descriptors = usage_after(views // 2, views)
        assert shell.communicate("\n")[0] == f"{directory}\n"
        assert held.read() == numbered_csv(range(2, 100, 25))
    print(f"\nresident KiB after {views // 2} and {views} views: {early_kib}, {late_kib}")
    assert late_descriptors <= early_descriptors + 2
    # Each view that stayed in memory would add about 400 bytes: 20 MB between the two readings.
    assert IS_SANITIZED or late_kib < min(early_kib + 8192, (32 + 32) * 1024)
