"""Measures sievefs beside other engines, checks every output, and prints the results."""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .cases import US, local_cases
from .checking import Checker
from .contender import BenchError
from .data import Data
from .database import measure_database
from .kept import kept_cases, measure_kept
from .lake_data import LAKE_MAKERS
from .lake_peers import LAKE_PEERS
from .measuring import SLOW_RUNS, measure
from .ours import PROJECT
from .peers import PEERS
from .publishing import publish
from .remote import measure_remote, remote_cases
from .report import Measured, Report
from .results import Case, Result
from .store import Store

# By group, where a case needs more than reads on a local mount.
MEASURERS = {"remote": measure_remote, "kept": measure_kept, "database": measure_database}


def all_cases(data: Data) -> list[Case]:
    return local_cases(data) + remote_cases(data) + kept_cases(data)


def parse_arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(prog="python -m scripts.bench", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, default=PROJECT / "build/bench-data", help="folder for tables and results")
    add("--only", type=names, default=[], metavar="NAME,...", help="cases, groups, or names up to a dash")
    add(
        "--engines",
        type=names,
        default=[*PEERS, *LAKE_PEERS],
        metavar="NAME,...",
        help="others keep their stored times",
    )
    add("--runs", type=int, metavar="N", help="timed runs; by default 3 to 21")
    add("--scale", type=float, default=1, metavar="F", help="multiplies the size of every table")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--list", action="store_true", help="only list the groups and cases")
    add("--prepare", action="store_true", help="only generate the tables and the expected answers")
    add("--report", action="store_true", help="only print the stored results")
    add("--publish", action="store_true", help="only write the stored results to docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.engines) - {US, *PEERS, *LAKE_PEERS}:
        parser.error(f"no engine {min(unknown)}; there are {', '.join([US, *PEERS, *LAKE_PEERS])}")
    if arguments.scale <= 0 or (arguments.runs is not None and arguments.runs < 1):
        parser.error("--scale and --runs must be positive")
    return arguments


def select(cases: list[Case], names: list[str]) -> list[Case]:
    def names_of(case: Case) -> set[str]:
        return {case.name, case.group, case.name.partition("-")[0]}

    if unknown := set(names).difference(*map(names_of, cases)):
        raise BenchError(f"no case or group {min(unknown)}; see --list")
    return [case for case in cases if not names or names_of(case) & set(names)]


def stored(cases: list[Case], store: Store) -> Measured:
    entries = store.load()
    return [(case, Result.from_json(entries[case.name])) for case in cases if case.name in entries]


def prepare(cases: list[Case], checker: Checker) -> None:
    for case in cases:
        for setup in case.ours.values():
            for query in setup.job.queries:
                checker.expected(setup.job.dataset, query)


def run_case(
    case: Case, checker: Checker, store: Store, scratch: Path, arguments: argparse.Namespace
) -> None:
    result = MEASURERS.get(case.group, measure)(case, checker, scratch, arguments.engines, arguments.runs)
    if len(result.peers) < len(case.peers):
        result.flaw = "its peers were not timed in the same run"
        for _, earlier in stored([case], store):
            result.peers = earlier.peers | result.peers
    elif arguments.scale != 1:
        result.flaw = "not at full scale"
    elif arguments.runs and arguments.runs < SLOW_RUNS:
        result.flaw = "too few runs"
    store.put(case.name, result.to_json())


def run(cases: list[Case], checker: Checker, store: Store, arguments: argparse.Namespace) -> list[Case]:
    """Returns the cases that failed. Their older results stay for reference, but not for publishing."""
    subprocess.run(["make", "-s", "-C", PROJECT, "bench-programs"], check=True)
    failed = []
    with TemporaryDirectory(prefix="scratch-", dir=checker.data.root) as scratch:
        for number, case in enumerate(cases, 1):
            start = time.monotonic()
            try:
                run_case(case, checker, store, Path(scratch), arguments)
                outcome = f"{time.monotonic() - start:.0f} s"
            except (BenchError, subprocess.CalledProcessError) as error:
                outcome = f"FAILED: {error}"
                failed.append(case)
                for _, earlier in stored([case], store):
                    earlier.flaw = "its last run failed"
                    store.put(case.name, earlier.to_json())
            print(f"[{number}/{len(cases)}] {case.name}: {outcome}", file=sys.stderr)
    return failed


def show(measured: Measured) -> None:
    print(Report(measured).text())
    for flaw in sorted({result.flaw for _, result in measured} - {""}):
        names = ", ".join(case.name for case, result in measured if result.flaw == flaw)
        print(f"Not for publishing ({flaw}): {names}")


def main() -> None:
    arguments = parse_arguments()
    data = Data(arguments.data.resolve() / f"scale-{arguments.scale:g}", arguments.scale, LAKE_MAKERS)
    store = Store(data.root / "results.json")
    every_case = all_cases(data)
    cases = select(every_case, arguments.only)
    if arguments.list:
        for group in dict.fromkeys(case.group for case in cases):
            print(f"{group}:", *(case.name for case in cases if case.group == group))
    elif arguments.prepare:
        prepare(cases, Checker(data))
    elif arguments.report:
        show(stored(cases, store))
    elif arguments.publish:
        publish(every_case, stored(every_case, store), PROJECT / "docs")
    else:
        failed = run(cases, Checker(data), store, arguments)
        show(stored([case for case in cases if case not in failed], store))
        if failed:
            raise BenchError("failed: " + ", ".join(case.name for case in failed))


if __name__ == "__main__":
    try:
        main()
    except BenchError as failure:
        sys.exit(f"bench: {failure}")
