"""Runs a case: a checked run of each contender, which also warms it, then timed runs in turn."""

import os
import platform
import re
import subprocess
from contextlib import ExitStack, closing
from functools import cache
from importlib.metadata import version
from pathlib import Path

from .checking import Checker
from .contender import Contender
from .ours import PROJECT, Sievefs
from .peer_process import PeerProcess
from .peers import PEERS
from .results import Case, Result

SLOW_RUNS, MOST_RUNS = 3, 21
SECONDS_PER_CASE = 6
HOPELESS_RATIO = 3


@cache
def setting() -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory_gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"
    commit = subprocess.getoutput(f"git -C '{PROJECT}' describe --always --dirty 2>/dev/null")
    return {
        "Hardware": f"{cores}, {memory_gib:.0f} GiB, Linux {platform.release().split('-')[0]}",
        "sievefs": commit or "unknown commit",
        "Peers": ", ".join(f"{name} {version(name)}" for name in PEERS),
        "Data": f"tpchgen-cli {version('tpchgen-cli')}",
    }


def check(who: str, contender: Contender, checker: Checker, scratch: Path) -> None:
    job = contender.job
    outputs = [scratch / f"{number}-{query.file}" for number, query in enumerate(job.queries)]
    try:
        contender.write(outputs)
        contender.measurement.facts["output_bytes"] = sum(output.stat().st_size for output in outputs)
        for query, output in zip(job.queries, outputs, strict=True):
            checker.check(who, job.dataset, query, output)
    finally:
        for output in outputs:
            output.unlink(missing_ok=True)


def time_in_turn(ours: list[Contender], peers: list[Contender], runs: int | None) -> None:
    for contender in ours + peers:
        contender.time()
    fastest_seconds = min((peer.measurement.seconds for peer in peers), default=0)
    repeated = ours + [peer for peer in peers if peer.measurement.seconds <= HOPELESS_RATIO * fastest_seconds]
    round_seconds = sum(contender.measurement.seconds for contender in repeated)
    affordable_runs = max(SLOW_RUNS, min(MOST_RUNS, int(SECONDS_PER_CASE / round_seconds)))
    for _ in range((runs or affordable_runs) - 1):
        for contender in repeated:
            contender.time()


def compare(
    ours: dict[str, Contender], peers: dict[str, Contender], checker: Checker, scratch: Path, runs: int | None
) -> Result:
    for who, contender in (ours | peers).items():
        check(who, contender, checker, scratch)
    time_in_turn(list(ours.values()), list(peers.values()), runs)
    return Result(
        {label: contender.measurement for label, contender in ours.items()},
        {name: contender.measurement for name, contender in peers.items()},
        setting(),
    )


def measure(case: Case, checker: Checker, scratch: Path, engines: list[str], runs: int | None) -> Result:
    data = checker.data
    ours: dict[str, Contender] = {
        label: Sievefs(setup, data.table(setup.job.dataset), scratch) for label, setup in case.ours.items()
    }
    peers: dict[str, Contender] = {}
    with ExitStack() as stack:
        for name in case.peers:
            if case.peer_job and name in engines:
                process = PeerProcess(name, case.peer_job, data.table(case.peer_job.dataset), scratch)
                peers[name] = stack.enter_context(closing(process))
        return compare(ours, peers, checker, scratch, runs)
