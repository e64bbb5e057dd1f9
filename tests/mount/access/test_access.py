"""Under allow_other, each real user gets what the sources' permissions or `allow` give them."""

import errno
import grp
import os
import pwd
import re
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BINARY, Mount, run
from view_sources import configure, write_people

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users needs root")

ANN, BOB, STAFF = 61001, 61002, 61100
NOBODY = pwd.getpwnam("nobody").pw_uid
NAMED_GROUP = grp.getgrgid(pwd.getpwnam("daemon").pw_gid)
CONFIGURATION = f"""
[view for_nobody]
table = private
where = id = 1
cols = id
allow = nobody
[view for_groups]
table = private
allow = no-such-user,%{NAMED_GROUP.gr_name},%{STAFF}
[view of_anns]
table = anns
allow = {BOB}
[view of_public]
table = public
"""


def run_as(user, *command, groups=()):
    env = {**os.environ, "LC_ALL": "C"}
    done = subprocess.run(
        command, user=user, group=user, extra_groups=groups, capture_output=True, text=True, env=env
    )
    # In a coverage build, gcov complains that this user cannot save the counts.
    done.stderr = re.sub(r"(?m)^profiling:.*\n", "", done.stderr)
    return done


def can_read(user, path, groups=()):
    done = run_as(user, "cat", path, groups=groups)
    assert done.returncode == 0 or "Permission denied" in done.stderr, done.stderr
    return done.returncode == 0


def kernel_lets_read(user, path, groups):
    return run_as(user, "head", "-c4", path, groups=groups).returncode == 0


def restrict(path, mode, user=0, group=0):
    os.chown(path, user, group)
    path.chmod(mode)


@pytest.fixture
def home():
    """Unlike tmp_path, a directory that every user can reach."""
    with tempfile.TemporaryDirectory() as name:
        old_mask = os.umask(0o022)
        os.chmod(name, 0o755)
        yield Path(name)
        os.umask(old_mask)


@pytest.fixture
def source(home):
    source = home / "source"
    for name in ("public", "private", "anns", "staffs", "mixed/a", "mixed/b", "deep/closed/a", "../vault/a"):
        write_people(source / f"{name}.parquet")
    (source / "linked.parquet").symlink_to(home / "vault/a.parquet")
    for name in ("broken", "broken_private"):
        (source / f"{name}.parquet").write_bytes(b"PAR1")
    for name in ("private", "mixed/b", "broken_private"):
        restrict(source / f"{name}.parquet", 0o600)
    restrict(source / "anns.parquet", 0o600, user=ANN)
    restrict(source / "staffs.parquet", 0o640, group=STAFF)
    restrict(source / "deep/closed", 0o744)
    restrict(home / "vault", 0o700, user=ANN)
    return source


@pytest.fixture
def view(home, source):
    (home / "view").mkdir()
    mounted = Mount(source, home / "view", "-o", "allow_other,refresh=0", *configure(home, CONFIGURATION))
    yield mounted
    assert mounted.close() == 0


@pytest.mark.parametrize(
    "user, groups, more",
    [
        (ANN, [], {"anns", "of_anns", "linked"}),
        (BOB, [], {"of_anns"}),
        (BOB, [STAFF], {"of_anns", "staffs", "for_groups"}),
        (NOBODY, [NAMED_GROUP.gr_gid], {"for_nobody", "for_groups"}),
    ],
)
def test_each_user_lists_and_reads_only_theirs(view, user, groups, more):
    theirs = {"public", "of_public", *more}
    assert set(run_as(user, "ls", view.root, groups=groups).stdout.split()) == theirs | {"broken"}
    for name in set(os.listdir(view.root)) - {".errors", "broken", "broken_private"}:
        assert view.read(f"{name}/data.csv")  # so the kernel has it cached
        assert can_read(user, view / f"{name}/data.csv", groups) == (name in theirs), name


def test_denied_user_learns_nothing(view):
    for path in ("private/nmae=1/data.csv", "private/name=1", "private/.git", "broken_private/data.csv"):
        assert not can_read(BOB, view / path)
    assert "Input/output error" in run_as(BOB, "cat", view / "broken/data.csv").stderr
    lines = run_as(BOB, "cat", view / ".errors").stdout.splitlines()
    assert all(line.endswith("permission denied") for line in lines if "private" in line)
    assert "broken.parquet" in lines[-1]


def test_a_named_view_names_no_source_that_the_daemon_itself_may_not_read(home, source):
    program = shutil.copy(BINARY, home)
    flags = configure(home, "[view v]\ntable = mixed\n")
    assert "b.parquet" in run_as(BOB, program, "cat", *flags, source, "mixed/data.csv").stderr
    done = run_as(BOB, program, "cat", *flags, source, "v/data.csv")
    assert (done.returncode, done.stderr) == (1, "sievefs: v/data.csv: permission denied\n")


def test_changed_permissions_are_seen(view, source):
    path = view / "public/data.csv"
    for target, mode in [(source / "public.parquet", 0o600), (source, 0o750)]:
        assert can_read(ANN, path)
        old_mode = target.stat().st_mode
        target.chmod(mode)
        assert not can_read(ANN, path)
        target.chmod(old_mode)


OWNER, USER, OWNING_GROUP, GROUP, MASK, OTHER = 1, 2, 4, 8, 16, 32


def set_acl(path, entries, kind="access"):
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in [(OWNER, 7, 0), *entries])
    try:
        os.setxattr(path, f"system.posix_acl_{kind}", acl)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip("this filesystem has no ACLs")


@pytest.mark.parametrize(
    "entries",
    [
        [(USER, 4, ANN), (OWNING_GROUP, 0, 0), (MASK, 4, 0), (OTHER, 0, 0)],
        [(USER, 0, ANN), (OWNING_GROUP, 4, 0), (MASK, 4, 0), (OTHER, 4, 0)],
        [(USER, 4, ANN), (OWNING_GROUP, 4, 0), (MASK, 2, 0), (OTHER, 0, 0)],
        [(OWNING_GROUP, 0, 0), (GROUP, 4, BOB), (MASK, 4, 0), (OTHER, 0, 0)],
        [(OWNING_GROUP, 4, 0), (GROUP, 0, ANN), (MASK, 4, 0), (OTHER, 4, 0)],
    ],
)
def test_acls_count_as_the_kernel_counts_them(view, source, entries):
    file = source / "staffs.parquet"
    set_acl(file, entries)
    for user in (ANN, BOB):
        for groups in ([], [STAFF]):
            assert can_read(user, view / "staffs/data.csv", groups) == kernel_lets_read(user, file, groups)


def readers(path):
    callers = [(ANN, ()), (BOB, ()), (BOB, (STAFF,))]
    return {(user, groups) for user, groups in callers if kernel_lets_read(user, path, groups)}


def readers_of_index(source, table):
    run("index", source, table, "salary")
    (index,) = (source / ".sievefs" / table).rglob("*.parquet")
    return readers(index)


@pytest.mark.parametrize("mode", [0o755, 0o750, 0o700])
def test_an_index_is_as_private_as_the_directories_of_its_source(source, mode):
    restrict(source / "deep/closed", mode, group=STAFF)
    restrict(source / "deep/closed/a.parquet", 0o644, group=STAFF)
    assert readers_of_index(source, "deep") == readers(source / "deep/closed/a.parquet")
    assert readers_of_index(source, "linked") <= readers(source / "linked.parquet")


def test_an_index_does_not_go_to_an_owner_who_cannot_reach_its_source(source):
    restrict(source / "deep/closed", 0o700)
    os.chown(source / "deep/closed/a.parquet", ANN, ANN)
    assert readers_of_index(source, "deep") == readers(source / "deep/closed/a.parquet") == set()


def test_no_acl_opens_an_index_to_more_than_its_source(source):
    file = source / "staffs.parquet"
    set_acl(file, [(USER, 4, ANN), (OWNING_GROUP, 0, 0), (MASK, 4, 0), (OTHER, 0, 0)])
    assert readers_of_index(source, "staffs") <= readers(file)

    handed_down = [(USER, 5, BOB), (OWNING_GROUP, 5, 0), (MASK, 5, 0), (OTHER, 5, 0)]
    set_acl(source / ".sievefs", handed_down, "default")
    restrict(source / "private.parquet", 0o640, group=STAFF)
    assert readers_of_index(source, "private") == readers(source / "private.parquet")


def test_only_whoever_mounted_is_told_what_a_wrong_view_hides(home, source):
    (home / "view").mkdir()
    flags = configure(home, f"[view misspelt]\ntable = private\ncols = salry\nallow = {BOB}\n")
    view = Mount(source, home / "view", "-o", "allow_other", *flags)
    try:
        assert 'did you mean "salary"' in view.failure("misspelt/data.csv")[1]
        assert "Invalid argument" in run_as(BOB, "cat", view / "misspelt/data.csv").stderr
        told = run_as(BOB, "cat", view / ".errors").stdout
        assert "_sievefs.ini:3" in told and "sal" not in told
    finally:
        assert view.close() == 0


@pytest.mark.parametrize(
    "damaged", ["k=a/0.parquet", "_k=a/0.parquet", f"_delta_log/{0:020}.json", "_spark_metadata/0"]
)
def test_whoever_cannot_read_a_damaged_file_is_not_told_of_it(home, damaged):
    path = home / "source/t" / damaged
    path.parent.mkdir(parents=True)
    path.write_text("PAR1 is not all that a file needs")
    restrict(path.parent, 0o700)
    (home / "view").mkdir()
    view = Mount(home / "source", home / "view", "-o", "allow_other")
    try:
        assert path.name in view.failure("t/data.csv")[1].removeprefix("t/data.csv")
        assert "Permission denied" in run_as(BOB, "cat", view / "t/data.csv").stderr
        assert run_as(BOB, "cat", view / ".errors").stdout.endswith(": permission denied\n")
    finally:
        assert view.close() == 0
