"""cache_dir: what it saves, when an entry may be used, and that nothing done to it changes a byte."""

import os
import random
import re
import shutil
import signal
import stat
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import harness
import pytest
from harness import SEED, Mount, cat, run
from kept_tables import bytes_read_by, check_file, csv_of_rows, put, rows_of
from sandbox import as_user, needs_root, sandboxed
from view_sources import write_zone
from waiting import wait_until

FILES = [rows_of(number, 12_000) for number in range(3)]
ROWS = [row for rows in FILES for row in rows]
EXPECTED = csv_of_rows(ROWS)


@pytest.fixture
def source(tmp_path):
    for number, rows in enumerate(FILES):
        put(tmp_path / f"source/t/{number}.parquet", rows, 4000)
    return tmp_path / "source"


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def entries(cache):
    return sorted(path for path in cache.rglob("*") if re.fullmatch("[0-9a-f]{32}", path.name))


@pytest.fixture
def files_scanned(source, cache, mount):
    """Sizes a file on a new mount, checks it, and tells how many source files the sizing read."""

    def measure(path="t/data.csv", expected=EXPECTED, flags=(), **options):
        view = mount(source, "-o", f"cache_dir={cache}", *flags, **options)
        (view / path).parent.joinpath("schema.json").read_bytes()
        scanned_bytes = bytes_read_by(view, (view / path).stat)
        check_file(view / path, expected)
        view.close()
        return round(scanned_bytes / (source / "t/0.parquet").stat().st_size)

    return measure


def test_sizes_and_counts_outlast_a_mount(files_scanned):
    assert [files_scanned(), files_scanned()] == [3, 0]
    count = f"{sum('ab' in row['word'] for row in ROWS)}\n".encode()
    assert files_scanned("t/word~ab/count.txt", count) > 1
    assert files_scanned("t/word~ab/count.txt", count) == 0


def test_cat_keeps_them_for_a_mount(source, cache, files_scanned):
    assert cat(source, "t/stream.csv", "-o", f"cache_dir={cache}") == EXPECTED
    assert files_scanned() == 0


def test_a_killed_daemon_has_kept_them(source, cache, tmp_path_factory, files_scanned):
    view = Mount(source, tmp_path_factory.mktemp("view"), "-o", f"cache_dir={cache}")
    try:
        (view / "t/data.csv").stat()
        view.daemon.kill()
    finally:
        assert view.close() == -signal.SIGKILL
    assert files_scanned() == 0


def test_they_are_on_disk_by_the_time_they_are_told(source, cache, mount, files_scanned):
    """The first daemon is stopped, so nothing that it might write later can count."""
    view = mount(source, "-o", f"cache_dir={cache}")
    (view / "t/data.csv").stat()
    view.daemon.send_signal(signal.SIGSTOP)
    try:
        assert files_scanned() == 0
    finally:
        view.daemon.send_signal(signal.SIGCONT)


def test_a_kill_in_the_middle_of_a_write_costs_only_time(source, cache, files_scanned):
    """The limit on a file's size cuts the write short, and the kill comes as the rest is removed."""
    cat(source, "t/data.csv", "-o", f"cache_dir={cache}")
    whole_bytes = min(path.stat().st_size for path in entries(cache))
    shutil.rmtree(cache)
    killer = ["strace", "-f", "-o", os.devnull, "-e", "inject=unlinkat:signal=KILL:error=EIO:when=2"]
    command = [*killer, "prlimit", "--fsize=20", harness.BINARY, "cat", "-o", f"cache_dir={cache}"]
    assert subprocess.run([*command, source, "t/data.csv"], capture_output=True).returncode == -signal.SIGKILL
    assert 20 in [path.stat().st_size for path in entries(cache)] and whole_bytes > 20
    assert [files_scanned(), files_scanned()] == [3, 0]


def test_only_a_changed_file_is_scanned_again(source, files_scanned):
    files_scanned()
    before = (source / "t/1.parquet").stat()
    other = rows_of(9, 12_000)
    put(source / "t/1.parquet", other, 4000)
    os.utime(source / "t/1.parquet", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert files_scanned(expected=csv_of_rows(FILES[0] + other + FILES[2])) == 1


def test_other_settings_do_not_use_them(source, tmp_path, files_scanned):
    config = tmp_path / "sievefs.ini"
    for least in (1, 2):
        config.write_text(f"[view v]\ntable = t\nwhere = k >= {least}\n")
        expected = csv_of_rows([row for row in ROWS if row["k"] >= least])
        assert [files_scanned("v/data.csv", expected, ("-c", config)) for _ in "12"] == [3, 0]


def test_what_settings_refer_to_counts_too(source, cache, tmp_path):
    config = tmp_path / "sievefs.ini"
    config.write_text(
        "[mount]\ncache_dir = cache\n[view v]\ntable = t\nkeys = id:ids\ncols = id\ncopybook = id.cpy\n"
    )
    for ids, digits in [([1], 6), ([1, 2], 6), ([1, 2], 8)]:
        if digits == 6:
            (tmp_path / "ids").write_text("".join(f"{each}\n" for each in ids))
        (tmp_path / "id.cpy").write_text(f"01 REC.\n05 ID PIC 9({digits}).\n")
        assert cat(source, "v/data.dat", "-c", config) == b"".join(b"%0*d" % (digits, each) for each in ids)
    assert entries(cache)


def test_another_day_does_not_use_them(cache, tmp_path):
    put(tmp_path / "days/t.parquet", [{"day": date(2024, 3, day)} for day in (1, 2, 2)])
    for today, count in [("2024-03-01", b"1\n"), ("2024-03-02", b"2\n")]:
        flags = ("-o", f"cache_dir={cache},today={today}")
        assert cat(tmp_path / "days", "t/day=today/count.txt", *flags) == count


def test_another_build_does_not_use_them(tmp_path, monkeypatch, files_scanned):
    files_scanned()
    notes = subprocess.check_output(["readelf", "-n", harness.BINARY], text=True)
    build_id = bytes.fromhex(re.search(r"Build ID: (\w+)", notes)[1])
    program = Path(shutil.copy(harness.BINARY, tmp_path / "sievefs"))
    monkeypatch.setattr(harness, "BINARY", str(program))
    assert files_scanned() == 0
    program.write_bytes(program.read_bytes().replace(build_id, build_id[::-1]))
    assert files_scanned() == 3


@pytest.fixture
def zones(tmp_path_factory):
    return tmp_path_factory.mktemp("zones")


def test_other_time_zone_rules_do_not_use_them(zones, files_scanned):
    options = {"flags": ("-o", "timezone=Europe/Berlin"), "env": {"TZDIR": str(zones)}}
    for offset_seconds in (3600, 7200):
        write_zone(zones / "Europe/Berlin", offset_seconds)
        assert [files_scanned(**options) for _ in "12"] == [3, 0]


def test_a_zone_may_be_replaced_before_a_mount_first_reads_it(zones, cache, tmp_path, mount):
    def expected(offset_seconds):
        return f"at\n{moment.astimezone(timezone(timedelta(seconds=offset_seconds)))}\n".encode()

    moment = datetime(2024, 3, 1, 22, 0, 0, 123456, tzinfo=UTC)
    put(tmp_path / "source/t.parquet", [{"at": moment}])
    path, flags = "t/@tz.Europe%2FBerlin/data.csv", ("-o", f"cache_dir={cache}")
    write_zone(zones / "Europe/Berlin", 3600)
    assert cat(tmp_path / "source", path, *flags, env={"TZDIR": str(zones)}) == expected(3600)
    view = mount(tmp_path / "source", *flags, env={"TZDIR": str(zones)})
    write_zone(zones / "Europe/Berlin", 3630)
    check_file(view / path, expected(3630))


def flip_a_bit(path, others):
    data = bytearray(path.read_bytes())
    data[random.Random(SEED).randrange(len(data))] ^= 1
    path.write_bytes(data)


def cut_short(path, others):
    os.truncate(path, path.stat().st_size - 1)


def empty(path, others):
    os.truncate(path, 0)


def make_huge(path, others):
    os.truncate(path, 2**33)


def swap(path, others):
    path.write_bytes(others[0])


def make_a_pipe(path, others):
    path.unlink()
    os.mkfifo(path)


@pytest.mark.parametrize("damage", [flip_a_bit, cut_short, empty, make_huge, swap, make_a_pipe])
def test_a_damaged_entry_is_replaced(damage, cache, files_scanned):
    files_scanned()
    contents = {path: path.read_bytes() for path in entries(cache)}
    for path in contents:
        damage(path, [data for other, data in contents.items() if other != path])
    assert [files_scanned(), files_scanned()] == [3, 0]


def test_it_may_be_deleted_under_a_mount(source, cache, mount, files_scanned):
    view = mount(source, "-o", f"cache_dir={cache}")
    shutil.rmtree(cache)
    check_file(view / "t/data.csv", EXPECTED)
    assert files_scanned() == 0


@needs_root
def test_its_disk_may_be_full(source, tmp_path):
    script = """
        mkdir disk
        mount -t tmpfs -o size=16k,mode=700 none disk
        for round in 1 2; do
            cat /dev/zero > disk/filler 2> /dev/null || true
            "$PROGRAM" cat -o cache_dir=disk/cache source t/data.csv | wc -c
            rm disk/filler
            "$PROGRAM" cat -o cache_dir=disk/cache source t/data.csv | wc -c
        done
    """
    assert sandboxed(script, tmp_path, PROGRAM=harness.BINARY).split() == [str(len(EXPECTED))] * 4


def test_processes_share_it_within_its_limit(cache, tmp_path):
    files = [rows_of(number, 5) for number in range(150)]
    for number, rows in enumerate(files):
        put(tmp_path / f"many/t/{number:03}.parquet", rows)
    cache.mkdir()
    (cache / "mine").write_text("not an entry")

    def check(least):
        found = cat(tmp_path / "many", f"t/k>={least}/data.csv", "-o", f"cache_dir={cache},cache_limit=1M")
        assert found == csv_of_rows([row for rows in files for row in rows if row["k"] >= least])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, [0, 0, 1, 1, 2, 2, 3, 0]))
    (cache / "sievefs-cache/.tally").unlink()
    check(4)
    assert 100 < len(entries(cache)) <= 2**20 / 4096
    assert (cache / "mine").exists()


def test_the_least_recently_used_go_first(cache, tmp_path):
    for table, count in [("used", 10), ("idle", 10), ("new", 70)]:
        for number in range(count):
            put(tmp_path / f"source/{table}/{number}.parquet", rows_of(number, 2))

    def size(table, path=""):
        before = set(entries(cache))
        cat(tmp_path / "source", f"{table}/{path}data.csv", "-o", f"cache_dir={cache},cache_limit=1M")
        return set(entries(cache)) - before

    used, idle = size("used"), size("idle")
    filler = size("new") | size("new", "@header.no/")
    for paths, hours in [(used, 100), (idle, 10), (filler, 1)]:
        for path in paths:
            os.utime(path, (time.time() - hours * 3600,) * 2)
    assert not size("used")
    newest = size("new", "@cols.id/")
    left = set(entries(cache))
    assert len(used) == len(idle) == 10 and len(newest) == 70
    assert left >= used | newest and not left & idle and set() < left & filler < filler


def test_a_reload_moves_it(source, tmp_path, mount):
    config = tmp_path / "sievefs.ini"
    config.write_text("[mount]\ncache_dir = first\n")
    view = mount(source, "-c", config)
    check_file(view / "t/data.csv", EXPECTED)
    first = entries(tmp_path / "first")
    config.write_text("[mount]\ncache_dir = second\n[view v]\ntable = t\n")
    view.daemon.send_signal(signal.SIGHUP)
    wait_until((view / "v").exists, "the reload")
    check_file(view / "v/data.csv", EXPECTED)
    assert len(entries(tmp_path / "second")) == 3 and entries(tmp_path / "first") == first


def test_it_is_off_by_default_and_private(source, cache, tmp_path):
    before = set(tmp_path.rglob("*"))
    cat(source, "t/data.csv", env={"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})
    assert set(tmp_path.rglob("*")) == before
    command = [harness.BINARY, "cat", "-o", "cache_dir=cache", source, "t/data.csv"]
    subprocess.run(command, cwd=tmp_path, umask=0, capture_output=True, check=True)
    assert entries(cache)
    for path in [cache, *cache.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)


@pytest.mark.parametrize(
    ("mode", "owner"), [(0o770, -1), (0o1777, -1), pytest.param(0o700, 1234, marks=needs_root)]
)
def test_a_directory_that_others_can_write_is_refused(mode, owner, source, cache):
    cache.mkdir()
    cache.chmod(mode)
    os.chown(cache, owner, -1)
    done = run("cat", "-o", f"cache_dir={cache}", source, "t/data.csv", check=False)
    assert done.returncode and b"cache_dir" in done.stderr and b"must belong to this user" in done.stderr
    assert not os.listdir(cache)


@needs_root
def test_a_kept_size_is_told_only_to_who_may_read_the_source(cache):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        top.chmod(0o755)
        put(top / "source/t.parquet", rows_of(1))
        (top / "source/t.parquet").chmod(0o600)
        (top / "view").mkdir()
        for _ in range(2):
            view = Mount(top / "source", top / "view", "-o", f"allow_other,cache_dir={cache}")
            try:
                check_file(view / "t/data.csv", csv_of_rows(rows_of(1)))
                command = [*as_user(1234), "stat", view / "t/data.csv"]
                assert b"Permission denied" in subprocess.run(command, capture_output=True).stderr
            finally:
                view.close()
