"""A whole table from a database: `stream.csv` beside the server's own client."""

import csv
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from . import targets
from .checking import Checker
from .contender import Contender
from .database_server import Server
from .measuring import compare
from .ours import Setup, Sievefs
from .query import Job, Query
from .results import Case, Result

SETUP = Setup(Job("customer10-snappy", (Query(file="stream.csv"),)))
TITLE = "`stream.csv` of a MariaDB table of 1.5 million rows, over `mariadb --batch --quick`"
DATABASE_CASE = Case(
    "mysql",
    "database",
    {},
    {"stream": SETUP, "client": SETUP},
    targets=(targets.time_ratio(TITLE, "stream", "client", "at most", 1.2),),
)
CUSTOMER = """
    CREATE TABLE customer (c_custkey BIGINT PRIMARY KEY, c_name VARCHAR(25), c_address VARCHAR(40),
        c_nationkey BIGINT, c_phone VARCHAR(15), c_acctbal DECIMAL(15,2), c_mktsegment VARCHAR(10),
        c_comment VARCHAR(117))
"""


class FromDatabase(Sievefs):
    def __init__(self, server: Server, table: Path, scratch: Path) -> None:
        super().__init__(SETUP, table, scratch)
        self.server = server

    def arguments(self) -> list[str | Path]:
        return ["-o", f"password_file={self.server.password_file}", self.server.url]


class Client(Contender):
    """Connects as sievefs does: as the same user, over TCP and without TLS."""

    def __init__(self, server: Server) -> None:
        super().__init__(SETUP.job)
        options = server.folder / "client.cnf"
        options.write_text(f'[client]\npassword = "{server.password_file.read_text().strip()}"\n')
        login = [f"--defaults-file={options}", "--host=127.0.0.1", f"--port={server.port}", "--user=reader"]
        flags = ["--skip-ssl", "--default-character-set=utf8mb4", "--batch", "--quick"]
        self.command = ["mariadb", *login, *flags, "--execute=SELECT * FROM db.customer"]

    def write(self, outputs: list[Path]) -> None:
        with (
            subprocess.Popen(self.command, stdout=subprocess.PIPE, text=True) as client,
            outputs[0].open("w", newline="") as output,
        ):
            csv.writer(output).writerows(line.rstrip("\n").split("\t") for line in client.stdout or ())

    def time(self) -> None:
        with open(os.devnull, "wb") as nowhere:
            start = time.perf_counter()
            subprocess.run(self.command, stdout=nowhere, check=True)
            self.measurement.runs_seconds.append(time.perf_counter() - start)


def measure_database(
    case: Case, checker: Checker, scratch: Path, engines: list[str], runs: int | None
) -> Result:
    """Starts a server that holds the table's rows, all of them in its memory."""
    table = checker.data.table(SETUP.job.dataset)
    with TemporaryDirectory(prefix="sievefs-db-") as name:
        folder = Path(name)
        server = Server(folder, "--innodb-buffer-pool-size=1G", f"--secure-file-priv={folder}")
        try:
            rows = folder / "rows.tsv"
            duckdb.read_parquet(str(table)).write_csv(str(rows), sep="\t", header=False)
            server.sql(f"{CUSTOMER}; LOAD DATA INFILE '{rows}' INTO TABLE customer FIELDS ENCLOSED BY '\"'")
            ours = {"stream": FromDatabase(server, table, scratch), "client": Client(server)}
            return compare(ours, {}, checker, scratch, runs)
        finally:
            server.kill()
