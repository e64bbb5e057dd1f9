"""The README's commands and the .deb work on a Debian system that has nothing else installed.

Of `make test`, only the parts that could miss a package are run, unless WHOLE_TEST is set.
"""

import os
import re
import shutil
import subprocess
from contextlib import closing

import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
from clean_root import CleanRoot, mirror
from database import shared_server
from harness import PROJECT
from object_store import Bucket, Proxy, write_certificate
from recipes import SAMPLE
from remote_tables import ids, ids_csv
from sandbox import needs_root

pytestmark = [pytest.mark.heavy, pytest.mark.packaging, needs_root]

# For each outside program or server that the tests use, one test in tests/mount that runs it.
USERS = {
    "coreutils, cmp, gzip, rsync, sed, tar": "files/test_real_files.py::test_ordinary_programs",
    "busybox": "files/test_streams.py::test_errors_are_a_stream_too",
    "git": "files/test_streams.py::test_a_program_that_never_reads_is_named_in_the_errors",
    "flock": "files/test_identity.py::test_a_wait_for_flock_ends_by_a_signal_or_when_the_holder_closes",
    "readelf": "caching/test_cache_dir.py::test_another_build_does_not_use_them",
    "strace": "caching/test_cache_dir.py::test_a_kill_in_the_middle_of_a_write_costs_only_time",
    "find, in completion": "commands/test_completion.py::test_a_path_from_outside_the_mount",
    "moto": "storage/test_s3.py::test_every_command_works",
    "pyiceberg": "lakes/test_lake_histories.py::test_iceberg_schemas_follow_ids_and_each_reference_has_its_own",  # noqa: E501
    "sqlite3": "text/test_receivers.py::test_sqlite",
    "PostgreSQL": "text/test_receivers.py::test_postgres_recipe",
    "DuckDB, pandas, Polars": "text/test_receivers.py::test_parquet_readers",
    "cobc, gfortran, Rscript": "text/test_recipes.py",
    "awk, grep, xargs, deltalake": "project/test_docs.py::test_examples",
    "findmnt, mount, unshare": "project/test_docs.py::test_fstab_line_mounts_for_everyone",
    "setpriv": "mysql/test_mysql_access.py",
    "MariaDB, openssl": "mysql/test_mysql_connections.py::test_tls",
    "cc, ldd": "storage/test_slow_source.py::test_a_small_budget_only_means_less_reading_ahead",
}

PARTS_OF_MAKE_TEST = f"""
make test-tools
make -s -j"$(nproc)" unit
for flags in address,undefined thread; do
    echo 'int main(void) {{ return 0; }}' | gcc -fsanitize=$flags -xc - -o /tmp/sanitized
done
.venv/bin/pytest -q --collect-only tests/mount >/dev/null
.venv/bin/pytest -q -m "not heavy" {" ".join(f"tests/mount/{test}" for test in USERS.values())}
"""


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    if not shutil.which("debootstrap") or not mirror():
        pytest.skip("needs debootstrap, and Debian among apt's sources")
    root = CleanRoot(tmp_path_factory.mktemp("bare"))
    root.bootstrap()
    return root


@pytest.fixture(scope="module")
def built(bare, tmp_path_factory):
    """Has make and the tracked files, and has run `make demo`, whose output is in /demo.txt."""
    root = bare.copy_to(tmp_path_factory.mktemp("built"))
    copy = """
        git init -q "$1"
        git -C "$0" ls-files -z | tar -C "$0" --null --ignore-failed-read -T - -c | tar -C "$1" -x
        git -C "$1" add .
    """
    subprocess.run(["bash", "-eo", "pipefail", "-c", copy, PROJECT, root / "sievefs"], check=True)
    root.install("make")
    root.run("cd sievefs; make demo >/demo.txt", **compiler_flags())
    return root


def compiler_flags():
    return {} if os.environ.get("WHOLE_TEST") else {"CFLAGS": "-O0"}


@pytest.fixture(scope="module")
def package(built):
    built.install("dpkg-dev")
    built.run("cd sievefs; make deb")
    (path,) = (built / "sievefs/build").glob("*.deb")
    return path


@pytest.fixture(scope="module")
def installed(bare, package, tmp_path_factory):
    """Has the package and what it depends on, but nothing that it only recommends."""
    root = bare.copy_to(tmp_path_factory.mktemp("installed"))
    shutil.copy(package, root / "tmp/sievefs.deb")
    root.install("/tmp/sievefs.deb")
    return root


def test_make_demo(built):
    assert "Rows skipped" in (built / "demo.txt").read_text()


def test_make_test(built):
    script = "make test" if os.environ.get("WHOLE_TEST") else PARTS_OF_MAKE_TEST
    print(built.run(f"cd sievefs; {script}", **compiler_flags()).stdout)


def test_the_package_reads_files(installed):
    script = """
        mount -t fuse.sievefs /usr/share/doc/sievefs/docs/sample /mnt; cd /mnt
        cat customer/count.txt events/count.txt
    """
    counts = [pq.read_table(SAMPLE / "customer.parquet").num_rows, orc.ORCFile(SAMPLE / "events.orc").nrows]
    assert installed.run(script).stdout.split() == list(map(str, counts))


def output_after_advice(root, command, **variables):
    """Installs each package that a failure names, which ours must recommend, until the command works."""
    recommended = re.split(r"[ ,|]+", root.run("dpkg-query -W -f '${Recommends}' sievefs").stdout)
    while (done := root.run(command, check=False, **variables)).returncode:
        advice = re.search(r"install ([\w.-]+)", done.stderr)
        assert advice and advice[1] in recommended, done.stderr
        print(done.stderr)
        recommended.remove(advice[1])
        root.install(advice[1])
    return done.stdout


def test_the_package_reads_a_database(installed):
    server = shared_server()
    server.sql("CREATE TABLE packaged (n INT); INSERT INTO packaged VALUES (7)")
    shutil.copy(server.password_file, installed / "secret")
    command = f"sievefs cat -o password_file=/secret {server.url} packaged/data.csv"
    assert output_after_advice(installed, command) == "n\n7\n"


def test_the_package_reads_s3(installed):
    bucket = Bucket()
    bucket.put("t/a.parquet", ids(7))
    with closing(Proxy(write_certificate(installed / "server.pem"))) as proxy:
        command = f"AWS_CA_BUNDLE=/server.pem sievefs cat {bucket.url} t/data.csv"
        assert output_after_advice(installed, command, **proxy.env) == ids_csv(7).decode()
