"""Against `rclone serve s3`, which checks signatures by itself."""

import shutil
import socket
import subprocess

import pytest
from harness import cat
from object_store import ACCESS_KEY, SECRET_KEY, client_environment
from remote_tables import csv_of, failure, ids, ids_csv, noise, parquet
from waiting import wait_until

pytestmark = pytest.mark.heavy


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def env(tmp_path):
    """Each folder in tmp_path is a bucket."""
    if (
        not shutil.which("rclone")
        or b"--auth-key" not in subprocess.getoutput("rclone serve s3 --help").encode()
    ):
        pytest.skip("needs `rclone serve s3`: put rclone 1.65 or later on the PATH (Debian 12 has only 1.60)")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    flags = [
        f"--addr=127.0.0.1:{port}",
        f"--auth-key={ACCESS_KEY},{SECRET_KEY}",
        "--dir-cache-time=0s",
        "--config=",
    ]
    with subprocess.Popen(["rclone", "serve", "s3", *flags, tmp_path]) as server:
        try:
            wait_until(lambda: is_listening(port), "rclone listens")
            yield client_environment(f"http://127.0.0.1:{port}")
        finally:
            server.terminate()


def test_odd_keys_pages_and_ranges(env, tmp_path):
    lake, table = tmp_path / "lake/my data+1", noise(50_000)
    (lake / "many").mkdir(parents=True)
    (lake / "big.parquet").write_bytes(parquet(table, row_group_size=10_000))
    names = ["a b", "a+b", "a%20b", "東京", "x=1&y", "~*(!)", *[""] * 1_100]
    for number, name in enumerate(names):
        (lake / f"many/{number} {name}.parquet").write_bytes(ids(number))
    assert cat("s3://lake/my data+1", "many/data.csv", env=env) == ids_csv(*range(len(names)))
    assert cat("s3://lake/my data+1", "big/data.csv", env=env) == csv_of(table)
    assert cat("s3://lake/my data+1/big.parquet", "big/id=7/data.csv", env=env) == csv_of(table.slice(7, 1))
    assert "403" in failure("s3://lake", "big/data.csv", env | {"AWS_SECRET_ACCESS_KEY": "wrong"})
