"""Logging in, versions of a result, lost connections and readers that leave."""

import errno
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from database import login, numbers, running_queries, status
from harness import BINARY, cat, run
from waiting import wait_until

from scripts.bench.database_server import PASSWORD, Server

ROWS = 100_000
# Far more bytes than the sockets and the read-ahead hold.
LARGE = f"""
    CREATE TABLE ids (n INT PRIMARY KEY); INSERT INTO ids SELECT n FROM {numbers(5)};
    CREATE VIEW large AS SELECT n, REPEAT('x', 600) AS filler FROM ids;
"""


@pytest.fixture(scope="module", autouse=True)
def tables(server):
    server.sql(f"{LARGE} CREATE VIEW endless AS SELECT n FROM ids WHERE n < 50000 OR SLEEP(1000) < 0")


def failure(*arguments):
    done = run("cat", *arguments, "ids/count.txt", check=False)
    assert done.returncode and not done.stdout
    return done.stderr.decode()


@pytest.mark.parametrize(
    "form",
    [
        "reader:{0}@127.0.0.1:{1}/db",
        "reader:a/{0}@b@127.0.0.1:{1}/db",
        "reader%3A{0}@127.0.0.1:{1}/db",
        "reader%3a{0}@127.0.0.1:{1}/db",
        "reader%253A{0}@127.0.0.1:{1}/db",
        "reader@127.0.0.1:{1}/db;Pwd={0}",
    ],
)
def test_a_password_in_a_url_is_refused_and_not_repeated(server, tmp_path, form):
    url = "mysql://" + form.format("hunter2", server.port)
    (tmp_path / "sievefs.ini").write_text(f"[table ids]\nurl = {url}/ids\n")
    for message in (failure(url), failure("-c", tmp_path / "sievefs.ini", tmp_path)):
        assert "password_file" in message and "hunter2" not in message


def test_failures_to_log_in_name_their_cause_and_no_secret(server, tmp_path, mount):
    (tmp_path / "wrong").write_text("hunter2")
    message = failure("-o", f"password_file={tmp_path}/wrong", server.url)
    assert "Access denied" in message and "hunter2" not in message
    assert "password_file" in failure("-o", f"password_file={tmp_path}/missing", server.url)
    with pytest.raises(RuntimeError, match="could not mount"):
        mount(server.url, "-o", f"password_file={tmp_path}/wrong")
    assert "option_file" in failure("-o", f"option_file={tmp_path}/missing", server.url)
    assert 'no database "dbx"' in failure(*login(server), server.url + "x")
    assert "no options" in failure(*login(server), server.url + "?ssl=1")


def test_a_password_file_as_windows_saves_it(server, tmp_path):
    (tmp_path / "secret").write_text(f"\ufeff{PASSWORD}\r\n")
    assert cat(server.url, "ids/count.txt", "-o", f"password_file={tmp_path}/secret") == b"100000\n"


def test_an_option_file_gives_the_socket_and_the_password(server, tmp_path):
    (tmp_path / "my.cnf").write_text(f'[client]\nsocket = {server.socket}\npassword = "{PASSWORD}"\n')
    options = f"option_file={tmp_path}/my.cnf"
    assert cat("mysql://reader@localhost/db", "ids/count.txt", "-o", options) == b"100000\n"


@pytest.mark.parametrize("line", ["ssl", "ssl-mode = REQUIRED", "ssl-ca = {folder}/certificate.pem"])
def test_tls(server, tmp_path, line):
    server.sql(
        f"CREATE USER IF NOT EXISTS safe IDENTIFIED BY '{PASSWORD}' REQUIRE SSL; GRANT SELECT ON db.* TO safe"
    )
    (tmp_path / "my.cnf").write_text(f"[client]\n{line.format(folder=server.folder)}\n")
    url, flags = server.url.replace("reader", "safe"), login(server, f"option_file={tmp_path}/my.cnf")
    assert cat(url, "ids/count.txt", *flags) == b"100000\n"
    (tmp_path / "my.cnf").write_text("[client]\nssl-mode = VERIFY_IDENTITY\n")
    assert "certificate" in failure(*flags, url)


def test_files_need_no_database_library(tmp_path):
    assert b"mariadb" not in subprocess.check_output(["ldd", BINARY])


def test_a_result_is_kept_for_refresh_and_while_it_is_open(server, mount):
    server.sql("CREATE TABLE changing (n INT PRIMARY KEY); INSERT INTO changing VALUES (1)")
    kept, fresh = mount(server.url, *login(server)), mount(server.url, *login(server, "refresh=0"))
    assert os.stat(kept / "changing/data.csv").st_size == 4
    with open(fresh / "changing/data.csv", "rb", buffering=0) as opened:
        assert opened.read(2) == b"n\n"
        server.sql("INSERT INTO changing VALUES (22)")
        assert fresh.read("changing/data.csv") == b"n\n1\n22\n"
        assert opened.read() == b"1\n"
    assert [kept.read(f"changing/{name}") for name in ("data.csv", "stream.csv", "count.txt")] == [
        b"n\n1\n",
        b"n\n1\n",
        b"1\n",
    ]


def test_a_result_that_takes_longer_than_refresh_is_still_kept(server, mount):
    server.sql("CREATE VIEW slow AS SELECT UUID() AS id, SLEEP(3) AS pause")
    view = mount(server.url, *login(server, "refresh=2.5"))
    before = os.stat(view / "slow/data.csv")
    first = view.read("slow/data.csv")
    after = os.stat(view / "slow/data.csv")
    assert (before.st_ino, before.st_mtime_ns) == (after.st_ino, after.st_mtime_ns)
    wait_until(lambda: view.read("slow/data.csv") != first, "the result is replaced")


def test_a_changed_type_is_never_misread(server, mount):
    server.sql("CREATE TABLE widened (n TINYINT)")
    view = mount(server.url, *login(server))
    view.read("widened/schema.json")
    server.sql("ALTER TABLE widened MODIFY n BIGINT; INSERT INTO widened VALUES (5000000000)")
    try:
        assert view.read("widened/data.csv") == b"n\n5000000000\n"
    except OSError as error:
        assert error.errno == errno.ESTALE
        assert view.read("widened/data.csv") == b"n\n5000000000\n"


@pytest.mark.parametrize("file", ["stream.csv", "data.csv", "count.txt"])
def test_a_killed_reader_cancels_the_query(server, mount, file):
    view = mount(server.url, *login(server))
    with subprocess.Popen(["cat", view / f"endless/{file}"], stdout=subprocess.DEVNULL) as reader:
        wait_until(lambda: any("endless" in query for (query,) in running_queries(server)), "it runs")
        reader.kill()
    wait_until(lambda: not running_queries(server), "the query is cancelled")


def test_rows_flow_before_the_query_ends(server, mount):
    view = mount(server.url, *login(server))
    for _ in range(2):
        with open(view / "endless/stream.csv", "rb", buffering=0) as stream:
            assert stream.read(6) == b"n\n0\n1\n"
        wait_until(lambda: not running_queries(server), "the query is cancelled")


def test_a_large_result_stays_within_the_memory_limit(server, mount):
    view = mount(server.url, *login(server, "memory_limit=32M"))
    expected = b"n,filler\n" + b"".join(b"%d,%s\n" % (n, b"x" * 600) for n in range(ROWS))
    with open(view / "large/stream.csv", "rb") as stream:
        assert stream.read(100) == expected[:100]
    assert view.read("large/stream.csv") == expected
    statements = status(server, "Com_stmt_execute")
    assert view.read("large/stream.csv") == expected
    assert status(server, "Com_stmt_execute") == statements
    assert view.read("large/data.csv") == expected


def test_connections_are_few_and_paused_streams_starve_nobody(server, mount):
    view = mount(server.url, *login(server))
    before = status(server, "Connections")
    streams = [open(view / f"large/n.lt.{20000 + i}/stream.csv", "rb", buffering=0) for i in range(9)]  # noqa: SIM115
    assert all(stream.read(2) == b"n," for stream in streams)
    with ThreadPoolExecutor(20) as threads:
        assert set(threads.map(lambda n: view.text(f"ids/n={n}/count.txt"), range(60))) == {"1\n"}
    assert status(server, "Connections") - before <= 8 + 1
    for stream in streams:
        stream.close()


def test_a_lost_connection_is_an_error_and_the_next_use_reconnects(tmp_path_factory, mount):
    own = Server(tmp_path_factory.mktemp("db"))
    try:
        own.sql(f"SET GLOBAL innodb_flush_log_at_trx_commit = 1; {LARGE}")
        own.sql("CREATE VIEW stuck AS SELECT n FROM ids WHERE n < 50000 OR IS_FREE_LOCK('a') OR SLEEP(1000)")
        view = mount(own.url, *login(own))
        with (
            subprocess.Popen(
                [*own.client(), "-e", "DO GET_LOCK('a', 9), SLEEP(1000)"], stderr=subprocess.DEVNULL
            ),
            ThreadPoolExecutor(1) as thread,
            open(view / "large/stream.csv", "rb", buffering=0) as stream,
        ):
            try:
                wait_until(lambda: own.sql("SELECT IS_FREE_LOCK('a')") == [["0"]], "the lock is held")
                assert stream.read(2) == b"n,"
                whole = thread.submit(view.read, "stuck/data.csv")
                wait_until(lambda: len(running_queries(own)) == 2, "both queries run")
            finally:
                own.kill()
            for finish in (stream.read, whole.result):
                with pytest.raises(OSError) as caught:
                    finish()
                assert caught.value.errno == errno.EIO
        own.start()
        for path in ("large/stream.csv", "stuck/data.csv"):
            assert view.read(path).count(b"\n") == 1 + ROWS
    finally:
        own.kill()
