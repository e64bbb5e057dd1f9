"""A key of [table] that its kind of table would ignore is refused."""

import socket

import pytest
from directories import ids, rows, write_files
from harness import cat
from lake_checks import configured, refusal


@pytest.mark.parametrize(
    "line", ["require = done", "metadata = v1.json", "schema = last", "roots = /a", "raw = no"]
)
def test_a_database_takes_no_keys_about_files(tmp_path, line):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"mysql://reader@127.0.0.1:{unused.getsockname()[1]}/shop/t"
        message = refusal(tmp_path / "t", "data.csv", *configured(tmp_path / "t", f"url = {url}\n{line}"))
    assert f".ini:1: the key {line.split()[0]} does not apply to a database's table" in message


@pytest.mark.parametrize("key", ["password_file", "option_file"])
def test_files_take_a_login_only_from_the_mount(tmp_path, key):
    write_files(tmp_path, {"t.parquet": ids(1)})
    message = refusal(tmp_path / "t", "data.csv", *configured(tmp_path / "t", f"{key} = secret"))
    assert f".ini:1: the key {key} does not apply to a table of files" in message
    assert cat(tmp_path, "t/data.csv", "-o", f"{key}=secret").decode() == rows(1)
