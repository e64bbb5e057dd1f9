"""The cases on S3, at 20 ms for each request, with the requests and bytes of every engine."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from . import remote_peers
from .cases import LINEITEM, STREAM, US, job, one_order, where
from .checking import Checker
from .contender import BenchError, Contender, Measurement
from .data import Data
from .measuring import compare
from .ours import Setup, Sievefs, read
from .query import Job, Query
from .remote_server import BUCKET, Server
from .results import Case, Result, Target
from .units import size

GROUP = "remote"
PEERS = tuple(remote_peers.WRITERS)


def note_traffic(server: Server, measurement: Measurement) -> None:
    """Of the requests since the last call. The worst run counts."""
    exchanges, server.exchanges = server.exchanges, []
    round_trips, last_end = 0, 0.0
    for exchange in sorted(exchanges, key=lambda exchange: exchange.ended):
        if exchange.started >= last_end:
            round_trips, last_end = round_trips + 1, exchange.ended
    sent_bytes = sum(exchange.sent_bytes for exchange in exchanges)
    for name, value in {"requests": len(exchanges), "bytes": sent_bytes, "round_trips": round_trips}.items():
        measurement.facts[name] = max(measurement.facts.get(name, 0), value)


class RemoteSievefs(Sievefs):
    """The requests that mounting makes count too, unless the job has something to do before."""

    def __init__(self, setup: Setup, table: Path, scratch: Path, server: Server) -> None:
        super().__init__(setup, table, scratch)
        self.server = server

    def arguments(self) -> list[str | Path]:
        return [*super().arguments()[:-1], f"s3://{BUCKET}/{self.table.name}"]

    def environment(self) -> dict[str, str]:
        return remote_peers.environment(self.server.endpoint)

    def time(self) -> None:
        self.server.exchanges.clear()
        with self.mount() as (paths, daemon_id):
            if self.job.before:
                self.server.exchanges.clear()
            # A peer pays for its first look at the table, so the mount's counts too.
            mounting = [exchange.ended - exchange.started for exchange in self.server.exchanges]
            start = time.perf_counter()
            read(self.job.queries[0], paths[0])
            self.record(time.perf_counter() - start + sum(mounting), daemon_id)
        note_traffic(self.server, self.measurement)


class RemotePeer(Contender):
    def __init__(self, name: str, job: Job, table: Path, server: Server) -> None:
        super().__init__(job)
        self.name, self.table, self.server = name, table, server
        self.process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def run(self, output: Path) -> tuple[float, int]:
        place = self.server.endpoint, f"s3://{BUCKET}/{self.table.name}", self.table.is_dir()
        try:
            return self.process.submit(
                remote_peers.run_query, self.name, *place, self.job.queries[0], output
            ).result()
        except Exception as error:
            raise BenchError(f"{self.name}: {error}") from error

    def write(self, outputs: list[Path]) -> None:
        self.run(outputs[0])

    def time(self) -> None:
        self.server.exchanges.clear()
        self.record(*self.run(Path(os.devnull)))
        note_traffic(self.server, self.measurement)

    def close(self) -> None:
        self.process.shutdown()


def measure_remote(
    case: Case, checker: Checker, scratch: Path, engines: list[str], runs: int | None
) -> Result:
    setup = case.ours[US]
    table = checker.data.table(setup.job.dataset)
    with ExitStack() as stack:
        server = stack.enter_context(closing(Server(table.parent)))
        ours = RemoteSievefs(setup, table, scratch, server)
        peers: dict[str, Contender] = {
            name: stack.enter_context(closing(RemotePeer(name, setup.job, table, server)))
            for name in case.peers
            if name in engines
        }
        return compare({US: ours}, peers, checker, scratch, runs)


def traffic_within(title: str, fact: str, allowance: int) -> Target:
    """At most 1.2 times the fastest peer's, and the allowance on top."""

    def figure(result: Result) -> float:
        return (result.ours[US].facts[fact] - allowance) / result.peers[result.fastest_peer()].facts[fact]

    def evidence(result: Result) -> str:
        values = {name: measured.facts[fact] for name, measured in (result.ours | result.peers).items()}
        return "; ".join(
            f"{name} {size(value) if fact == 'bytes' else int(value)}" for name, value in values.items()
        )

    return Target(title, figure, "at most", 1.2, "x", evidence)


def race(name: str, title: str, work: Job) -> Case:
    held_to = (
        traffic_within(f"{title}, on S3: requests, less two, over that peer's", "requests", 2),
        traffic_within(f"{title}, on S3: bytes over that peer's", "bytes", 0),
    )
    return Case(f"remote-{name}", GROUP, {US: title}, {US: Setup(work)}, work, PEERS, {US: 1}, held_to)


def remote_cases(data: Data) -> list[Case]:
    again = Job(
        LINEITEM, (where("l_orderkey", "=", data.scaled(1_000_000) // 32 * 32 + 1),), (one_order(data),)
    )
    round_trips = Target(
        "S3, a second lookup: round trips in sequence",
        lambda result: result.ours[US].facts["round_trips"],
        "at most",
        2,
        "",
    )
    return [
        race("lookup", "One `l_orderkey`", job(LINEITEM, one_order(data))),
        race("column", "One column", job(LINEITEM, Query(file="stream.csv", columns=("l_extendedprice",)))),
        race("whole", "All of lineitem", job(LINEITEM, STREAM)),
        race("day", "One day of 365", job("days", where("day", "=", 200))),
        Case("remote-again", GROUP, {}, {US: Setup(again)}, targets=(round_trips,)),
    ]
