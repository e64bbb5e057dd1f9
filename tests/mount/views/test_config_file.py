"""The configuration file, from the commands and on a mount."""

import errno
import re
import subprocess
import sys

import pyarrow as pa
import pytest
from directories import write_files
from harness import PROJECT, cat, run

EXAMPLE = PROJECT / "conf/sievefs.example.ini"


def test_the_example_fits_the_sample(tmp_path):
    subprocess.run([sys.executable, PROJECT / "scripts/make_sample.py", tmp_path], check=True)
    expected = cat(tmp_path, "customer/nationkey=7/@cols.custkey,name,phone/@sep.semicolon/data.csv")
    assert expected.count(b"\n") > 1
    assert cat(tmp_path, "german_customers/data.csv", "-c", EXAMPLE) == expected
    assert cat(tmp_path, "orders/count.txt", "-c", EXAMPLE) == cat(tmp_path, "orders/count.txt")


def test_the_example_with_every_key_in_force(tmp_path):
    text = re.sub(r"(?m)^; (\w+ = )", r"\1", EXAMPLE.read_text())
    text = text.replace("/var/lib/sievefs", "indexes").replace("www-data,%staff", "root,%root")
    customers = {"custkey": [1, 2, 3], "name": list("abc"), "phone": list("xyz"), "nationkey": [7, 7, 8]}
    orders = {"orderkey": [1, 2], "day": [9, 8], "status": list("FO"), "priority": [1, 1]}
    files = {
        "s.ini": text.encode(),
        "vip.txt": b"2\n3\n",
        "data/customer.parquet": customers,
        "warehouse/orders/year=1995/0": orders,
        "warehouse/orders/_SUCCESS": b"",
    }
    write_files(tmp_path, files)
    flags = "-c", tmp_path / "s.ini"
    assert cat(tmp_path / "data", "german_customers/data.csv", *flags) == b"custkey;name;phone\n2;b;y\n"
    assert cat(tmp_path / "data", "orders/year.starts.19/status=O/@cols.day/data.csv", *flags) == b"day\n8\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_on_windows(encoding, tmp_path, mount):
    others = ", ".join(f"'n{i}'" for i in range(500))
    lines = [
        "[View Köln]",
        "",
        "  TABLE = t",
        f"  Where = name in ({others},",
        "     'ä ; b') ; why",
        "  Sep = ;",
    ]
    write_files(
        tmp_path, {"_s.ini": "\r\n".join(lines).encode(encoding), "t": {"id": [1, 2], "name": ["ä ; b", "ä"]}}
    )
    assert mount(tmp_path, "-c", tmp_path / "_s.ini").text("Köln/data.csv") == 'id;name\n1;"ä ; b"\n'


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("wher = id = 1", 'did you mean "where"'),
        ("files = data.cvs", "data.csv"),
        ("files = layout.txt", "layout.txt"),
    ],
)
def test_a_mistake_stops_the_command(line, hint, tmp_path):
    write_files(tmp_path, {"_s.ini": f"[view v]\ntable = t\n{line}\n".encode(), "t": {"id": [1]}})
    done = run("cat", "-c", tmp_path / "_s.ini", tmp_path, "t/data.csv", check=False)
    assert done.returncode == 1 and not done.stdout
    assert f"{tmp_path}/_s.ini:3: " in done.stderr.decode() and hint in done.stderr.decode()


def test_text_columns(tmp_path, mount):
    files = {
        "t/code=2/0": {"name": ["é".encode()], "s": [{"tags": ["ü".encode()]}], "raw": ["é".encode()]},
        "t/code=010/0": {"name": ["ö"], "s": [{"tags": ["x"]}], "raw": pa.nulls(1)},
        "_s.ini": b"[table t]\ntext = CODE, name, s.tags\n"
        b"[table typo]\npath = t\ntext = code,name,s.tags,nmae\n"
        b"[table nested]\npath = n\ntext = s\n",
        "n": {"s": [{"id": 1}]},
    }
    write_files(tmp_path, files)
    view = mount(tmp_path, "-c", tmp_path / "_s.ini")
    assert view.text("t/@cols.name,raw,code/data.csv") == "name,raw,code\né,\\xC3\\xA9,2\nö,,010\n"
    assert view.text("t/name=é/@cols.s/data.jsonl") == '{"s":{"tags":["ü"]}}\n'
    assert view.text("t/code=10/count.txt") == "0\n"
    for table, hint in ("typo", "nmae"), ("nested", "struct"):
        code, line = view.failure(f"{table}/data.csv")
        assert code == errno.EINVAL and hint in line


def test_required_marker(tmp_path, mount):
    config = b"[mount]\nrefresh = 0\n[table t]\nrequire = _SUCCESS\n[table one]\nrequire = one.done\n"
    write_files(
        tmp_path, {"t/0": {"id": [1]}, "t/1.parquet": b"PAR1", "one.pq": {"id": [3]}, "_s.ini": config}
    )
    view = mount(tmp_path, "-c", tmp_path / "_s.ini")
    for table, marker in ("t", "_SUCCESS"), ("one", "one.done"):
        code, line = view.failure(f"{table}/data.csv")
        assert code == errno.EAGAIN and marker in line
    write_files(tmp_path, {"t/1.parquet": {"id": [2]}, "t/_SUCCESS": b"", "one.done": b""})
    assert view.text("t/data.csv") == "id\n1\n2\n"
    assert view.text("one/data.csv") == "id\n3\n"
    (tmp_path / "t/_SUCCESS").unlink()
    assert view.failure("t/data.csv")[0] == errno.EAGAIN
