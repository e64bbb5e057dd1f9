"""Any source, version, index, filter, shape, output, named view and state of the caches, against
an answer from Python.

SEED picks the cases, and FILTERS says how many to try on each source. For a long run, SHAPED_SHARE
gives only that share of them a random shape and output; the rest show one column, at half the cost.
"""

import collections
import itertools
import math
import os
import random
import shutil
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from every_source import SOURCES, live
from filter_oracle import random_filter, random_view
from harness import SEED, STEPS, run
from lake_checks import random_rows
from numbered import read_without_stat
from view_oracle import (
    TODAY,
    WIDTHS,
    Row,
    View,
    expected_lines,
    parquet_lines,
    random_dialect,
    random_shape,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FILTERS = int(os.environ.get("FILTERS", "70"))
SHAPED_SHARE = float(os.environ.get("SHAPED_SHARE", "1"))
# Rows in a batch, and filters to try. Small tables are quick, but too small for a value map.
TABLE_SIZES = [(160, 400), (14, 5000), (14, 5000)]
BATCH_COUNT, NAMED_VIEW_COUNT = 3, 8
REFRESH_SECONDS = 0.2
OUTPUTS = {"data.csv": 12, "stream.csv": 4, "count.txt": 4, "data.parquet": 2}  # with their weights
OUTPUTS |= {f"{name}.{extension}": 1 for name in ("data", "stream") for extension in ("tsv", "jsonl", "dat")}
OUTPUTS |= {"@parts.csv.3": 0.5, "@parts.parquet": 0.5, "@parts.dat.2": 0.2}
OUTPUTS |= {"@each.jsonl.word": 0.3, "@by.word": 0.3}


def random_batches(rng, source, row_count):
    batches = [random_rows(rng, number * row_count, row_count) for number in range(BATCH_COUNT)]
    return list(map(storable, batches)) if source.is_database else batches


def storable(batch):
    levels = [None if value is None or math.isnan(value) else value for value in batch["level"].to_pylist()]
    batch = batch.set_column(3, "level", pa.array(levels, pa.float64()))
    return batch.set_column(6, "at", batch["at"].cast(pa.timestamp("us")))


def random_named_view(rng, table, keys_file):
    """Its keys in the configuration, and its rows."""
    where = random_filter(rng, table.paths, 1)
    keys, rows = (
        {"where": where.sql},
        [row for row, is_true in zip(table.rows, where.truths, strict=True) if is_true],
    )
    if rng.random() < 0.3:
        ids = set(rng.sample([row.text["id"] for row in table.rows], len(table.rows) * 2 // 3))
        keys_file.write_text("\n".join(sorted(ids)))
        keys["keys"], rows = f"id:{keys_file}", [row for row in rows if row.text["id"] in ids]
    must_show = ["word"] if table.is_ordered else ["word", "id"]
    view = random_shape(rng, replace(table, rows=rows), must_show)
    if len(view.rows) < 5 or not view.paths:
        return random_named_view(rng, table, keys_file)
    keys |= {name: value or "yes" for name, value in view.options.items()}
    return "".join(f"{name} = {value}\n" for name, value in keys.items()), view


@dataclass
class Case:
    directory: str
    view: View
    dialect: dict
    output: str
    is_sized: bool  # before it is read

    @property
    def extension(self):
        return "csv" if self.output.startswith("@by") else self.output.split(".")[1]

    @property
    def is_split_by_value(self):
        return self.output.startswith(("@each", "@by"))

    def files(self, root):
        widths = ",".join(str(WIDTHS[name]) for name in self.view.names) if self.extension == "dat" else ""
        path = f"{root}/{self.directory}{widths and '/@widths.'}{widths}/{self.output}"
        if not self.output.startswith("@"):
            return [path]
        if self.output.startswith("@by"):
            return [f"{path}/{name}/data.csv" for name in os.listdir(path) if name.startswith("word")]
        return [f"{path}/{name}" for name in sorted(os.listdir(path))]

    def read(self, path):
        size = os.stat(path).st_size if self.is_sized and "stream" not in self.output else None
        content = read_without_stat(path)
        assert size in (None, len(content)), path
        return content

    def lines(self, content):
        if self.extension == "parquet":
            return parquet_lines(pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False))
        *lines, rest = content.decode().split("\r\n" if "eol" in self.dialect else "\n")
        assert rest == "", self.directory
        return lines

    def check(self, root):
        contents = list(map(self.read, self.files(root)))
        if self.output == "count.txt":
            assert contents == [b"%d\n" % len(self.view.rows)], self.directory
            return
        header, expected = expected_lines(self.view, self.dialect, self.extension)
        got = []
        for lines in map(self.lines, contents):
            assert lines[: len(header)] == header, (self.directory, self.output)
            got += lines[len(header) :]
        if self.is_split_by_value or not self.view.is_ordered:
            got, expected = sorted(got), sorted(expected)
        assert got == expected, (self.directory, self.output)


def random_steps(rng):
    choices = {"off": ",".join(rng.sample([*STEPS, "manifest", "pushdown"], 3)), "serial": ""}
    return {name: value for name, value in choices.items() if rng.random() < 0.05}


def random_cases(rng, name, root, sampled):
    """One or two files of one random directory. The second finds what the first left in the caches."""
    filters, positions = random_view(rng, root.paths)
    segments, rows = filters.split("/"), [root.rows[position] for position in positions]
    if rng.random() >= SHAPED_SHARE:
        column = "id" if "id" in root.names else "word"
        view = View(rows, [column], root.is_ordered)
        return [Case(f"{name}/@cols.{column}/{filters}", view, {}, "stream.csv", False)]
    if sampled is not None and rng.random() < 0.05:
        segments, rows = [*segments, "@sample.0.5"], [row for row in rows if row.text["id"] in sampled]
    outputs = rng.choices(list(OUTPUTS), OUTPUTS.values(), k=1 + (rng.random() < 0.15))
    may_round = not any("parquet" in output for output in outputs)
    view = random_shape(rng, replace(root, rows=rows), may_round=may_round)
    dialect = random_dialect(rng, view)
    options = view.options | dialect | random_steps(rng)
    segments += [f"@{option}.{value}".rstrip(".") for option, value in options.items()]
    rng.shuffle(segments)
    cases = [
        Case("/".join([name, *segments]), view, dialect, output, rng.random() < 0.5) for output in outputs
    ]
    # These would apply to each value's file anew.
    is_cut = options.keys() & {"distinct", "offset", "limit"}
    return [replace(case, output="data.csv") if is_cut and case.is_split_by_value else case for case in cases]


class Crossing:
    """One table with its named views. Its last batch is added only once a mount has worked on it."""

    def __init__(self, rng, source, folder, mount, row_count):
        self.rng, self.source, self.folder, self.start_mount = rng, source, folder, mount
        self.batches = random_batches(rng, source, row_count)
        rows = [Row(row) for batch in self.batches for row in live(batch).to_pylist()]
        self.roots = {"t": View(rows, source.names, source.is_ordered)}
        text = f"[mount]\ntoday = {TODAY}\nindex_dir = indexes\n[table t]\n{source.keys}\n"
        if not source.is_database and rng.random() < 0.5:
            text += f"index = {self.random_index()}\n"
        for name in (f"v{number}" for number in range(NAMED_VIEW_COUNT)):
            keys, self.roots[name] = random_named_view(rng, self.roots["t"], folder / f"{name}.txt")
            text += f"[view {name}]\ntable = t\n{keys}"
        (folder / "sievefs.ini").write_text(text)
        (folder / "empty").mkdir()
        self.samples, self.counts = {}, collections.Counter()

    def random_index(self):
        stored = [name for name in self.source.names if name != "word"]  # which some partition by
        return ",".join(self.rng.sample(stored, self.rng.randint(1, 2)))

    def build_index(self):
        flags = "-c", self.folder / "sievefs.ini"
        run("index", *flags, self.folder / "empty", "t", self.random_index(), env=self.source.env)

    def mount(self, settings):
        flags = "-c", self.folder / "sievefs.ini", "-o", settings
        return closing(self.start_mount(self.folder / "empty", *flags, env=self.source.env))

    def cases(self, filter_count):
        self.counts["filters"] += filter_count
        names = [self.rng.choice(["t", self.rng.choice(list(self.roots))]) for _ in range(filter_count)]
        made = (random_cases(self.rng, name, self.roots[name], self.samples.get(name)) for name in names)
        return [case for cases in made for case in cases]

    def check(self, view, cases):
        self.counts["reads"] += len(cases)
        for case in cases:
            try:
                case.check(view.root)
            except OSError:
                pytest.fail(f"{case.directory}/{case.output}: {view.text('.errors')}")

    def note_samples(self, view):
        """Only sievefs can say which rows a sample has. The rest of a path must start from those."""
        for name, root in self.roots.items():
            if "id" in root.names:
                self.samples[name] = set(view.text(f"{name}/@sample.0.5/@cols.id/data.csv").split())

    def across_a_commit(self, filter_count):
        cases = self.cases(filter_count)
        self.source.add(self.batches[:-1])
        with self.mount(f"refresh={REFRESH_SECONDS}") as view:
            for case in cases:
                list(map(case.read, case.files(view.root)))
            self.source.add(self.batches[-1:])
            time.sleep(REFRESH_SECONDS)
            self.check(view, cases)
            self.note_samples(view)

    def at_an_earlier_version(self, filter_count):
        self.counts["filters at an earlier version"] += filter_count
        root = f"t/@version.{self.source.version}"
        self.source.add([random_rows(self.rng, len(self.batches[0]) * BATCH_COUNT, len(self.batches[0]))])
        with self.mount("refresh=600") as view:
            for _ in range(filter_count):
                self.check(view, random_cases(self.rng, root, self.roots["t"], self.samples["t"]))

    def in_each_state(self, filter_count):
        twice_count = min(filter_count // 5, 150)  # for each state that reads its cases twice
        once_count = filter_count - 2 * twice_count
        self.across_a_commit(twice_count)
        with self.mount("refresh=600,threads=1") as view:
            self.check(view, self.cases(once_count - once_count // 3))
        if not self.source.is_database:
            self.build_index()
        with self.mount("refresh=600,threads=1,memory_limit=3M") as view:
            self.check(view, self.cases(once_count // 3))
        cases = self.cases(twice_count)
        for _ in ("fills the directory", "finds it filled"):
            with self.mount(f"refresh=600,threads=3,cache_dir={self.folder / 'cache'}") as view:
                self.check(view, cases)
        if self.source.version is not None:
            self.at_an_earlier_version(twice_count)


@pytest.mark.parametrize("kind", SOURCES)
def test_every_feature_with_every_other(kind, tmp_path, mount):
    counts, folder = collections.Counter(), tmp_path / "work"
    for number, (row_count, filter_count) in enumerate(itertools.cycle(TABLE_SIZES)):
        if counts["filters"] == FILTERS:
            break
        rng = random.Random(f"{SEED} {kind} {number}")
        folder.mkdir()
        with ExitStack() as stack:
            crossing = Crossing(rng, SOURCES[kind](folder / "t", stack), folder, mount, row_count)
            crossing.in_each_state(min(FILTERS - counts["filters"], filter_count))
        counts += crossing.counts
        shutil.rmtree(folder)
    print(f"\n{kind}: {dict(counts)}")
