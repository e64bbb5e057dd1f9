"""Each limit on a database, at it and just past it, under caps on memory and CPU time."""

import pytest
from database import login, numbers, status
from limits import MIB, answer, refusal

from scripts.bench.database_server import MYSQLD, PASSWORD


@pytest.fixture(scope="module", autouse=True)
def table(server):
    server.sql(
        "CREATE TABLE listed (n INT PRIMARY KEY, s VARCHAR(2000), b VARBINARY(2000));"
        f"INSERT INTO listed SELECT n, LPAD(n, 5, '0'), LPAD(n, 1024, '0') FROM {numbers(2)}"
    )


@pytest.mark.heavy
@pytest.mark.skipif(bool(MYSQLD), reason="only MariaDB counts the rows that it sends")
@pytest.mark.parametrize(
    ("column", "digits", "most"), [("n", 1, 30_000), ("s", 5, 30_000), ("b", 1024, 2 * MIB // 1024)]
)
def test_a_longer_list_is_sent_as_its_range(server, tmp_path, column, digits, most):
    (tmp_path / "ini").write_text(f"[view v]\ntable = listed\nkeys = {column}:keys\ncols = n\n")
    flags = ("-c", tmp_path / "ini", *login(server))
    rows_sent = []
    for count in (most, most + 1):
        (tmp_path / "keys").write_text("".join(f"{2 * i:0{digits}}\n" for i in range(count)))
        before = status(server, "Rows_sent")
        assert answer(server.url, "v/data.csv", *flags).split() == ["n", *map(str, range(0, 100, 2))]
        rows_sent.append(status(server, "Rows_sent") - before)
    assert rows_sent[1] - rows_sent[0] == 50, "the odd rows lie in the range"


def test_a_row_within_a_fifth_of_the_memory(server):
    """Past half of the memory, Connector/C refuses the packet before it has it."""

    def of_size(mib):
        half = f"REPEAT('x', {mib * MIB // 2})"
        server.sql(f"CREATE VIEW row_of_{mib} AS SELECT {half} AS a, {half} AS b")
        return server.url, f"row_of_{mib}/data.csv", *login(server)

    assert answer(*of_size(12), memory_mib=60).count("x") == 12 * MIB
    assert "memory_limit" in refusal(*of_size(31), memory_mib=60)


@pytest.mark.parametrize(
    ("key", "text"),
    [("password_file", f"{PASSWORD}\n"), ("option_file", f'[client]\npassword="{PASSWORD}"\n')],
)
def test_size_of_a_login_file(server, tmp_path, key, text):
    def of_size(size):
        (tmp_path / "file").write_text(text.ljust(size, "\n"))
        return server.url, "listed/count.txt", "-o", f"{key}={tmp_path}/file"

    assert answer(*of_size(MIB)) == "100\n"
    assert "limit of 1 MiB" in refusal(*of_size(MIB + 1))
