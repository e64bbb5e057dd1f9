"""Each limit, at it and just past it, in a process whose memory and CPU time are capped.

The limits of lakes, S3, MySQL and settings have files of their own. Those of @by are in
test_options.py, of a Variant in test_variant.py, and of @widths in test_fixed_width.py.
"""

import errno
import itertools
import json
import os

import orc_craft
import parquet_craft as craft
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import run
from limits import MIB, answer, caps, refusal
from orc_craft import Column
from parquet_craft import INT32, Chunk, Long, leaf, pack, page

ONE = Chunk([page(pack("i", 1), 1)])


@pytest.fixture
def capped(mount, tmp_path):
    """Mounts tmp_path. The kernel ends a daemon that passes its caps, which fails the test."""

    def start(*flags, memory_mib=64, cpu_seconds=10):
        return mount(
            tmp_path,
            "-o",
            f"threads=2,memory_limit={memory_mib}M",
            *flags,
            preexec_fn=caps(memory_mib, cpu_seconds),
        )

    return start


def assert_refused(view, path, limit):
    number, message = view.failure(path)
    assert number == errno.E2BIG and limit in message, message


def write_views(path, **settings):
    path.write_text("".join(f"[view {name}]\ntable = t\n{line}\n" for name, line in settings.items()))
    return path


def test_filter_nesting(tmp_path, capped):
    def nest(depth):
        opening = "".join(["x = 9 or (", "x > 0 and ("][level % 2] for level in range(depth))
        return f"where = {opening}x = 2{')' * depth}"

    pq.write_table(pa.table({"x": [1, 2, 3]}), tmp_path / "t.parquet")
    views = write_views(tmp_path / "_.ini", at=nest(64), past=nest(65), far=nest(200_000))
    view = capped("-c", views)
    assert view.text("at/data.csv") == "x\n2\n"
    assert_refused(view, "past/data.csv", "limit of 64")
    assert_refused(view, "far/data.csv", "limit of 64")
    checked = run("check", "-c", views, tmp_path, check=False)
    assert (checked.stdout + checked.stderr).count(b"limit of 64") == 2


def write_deep_parquet(path, depth):
    schema = [{3: craft.REQUIRED, 4: "x", 5: 1}] * depth + [leaf("x", INT32)]
    craft.write(path, [leaf("x", INT32)], [ONE], footer={2: schema})


def write_deep_orc(path, depth):
    column = Column("x", orc_craft.INT, [[1]])
    for _ in range(min(depth, 101) - 1):
        column = Column("x", orc_craft.STRUCT, [[True]], [column])
    types = [{1: orc_craft.STRUCT, 2: [level + 1], 3: ["x"]} for level in range(depth)]
    orc_craft.write(path, orc_craft.table(column), footer={4: [*types, {1: orc_craft.INT}]})


@pytest.mark.parametrize("write", [write_deep_parquet, write_deep_orc])
def test_schema_nesting(tmp_path, capped, write):
    for name, depth in {"at": 100, "past": 101, "far": 20_000}.items():
        write(tmp_path / name, depth)
    view = capped()
    row = '{"x":' * 100 + "1" + "}" * 100 + "\n"
    assert view.text("at/data.jsonl") == row
    assert view.text(f"at/{'.'.join('x' * 100)}=1/count.txt") == "1\n"
    (tmp_path / "again").write_bytes(view.read("at/data.parquet"))
    assert capped().text("again/data.jsonl") == row
    assert_refused(view, "past/data.jsonl", "100")
    assert_refused(view, "far/data.jsonl", "100")


def test_nested_lists_count_one_level_each(tmp_path, capped):
    """Though Parquet spends two groups on a list."""
    for name, depth in {"at": 100, "past": 101}.items():
        element = leaf("element", INT32)
        for _ in range(depth - 1):
            repeated = craft.group("list", craft.REPEATED, element)
            element = craft.group("element", craft.REQUIRED, repeated, converted=craft.LIST)
        craft.write(tmp_path / name, [element], [Chunk([page(pack("i", 1), None, [depth - 1], [0])])])
    view = capped()
    assert view.text("at/data.jsonl") == '{"element":' + "[" * 99 + "1" + "]" * 99 + "}\n"
    assert_refused(view, "past/data.jsonl", "100")


def write_wide_parquet(path, names):
    table = pa.Table.from_arrays([pa.array([1])] * len(names), names)
    plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    pq.write_table(table, path, store_schema=False, **plain)


def write_wide_orc(path, names):
    orc_craft.write(path, orc_craft.table(*(Column(name, orc_craft.INT, [[1]]) for name in names)))


@pytest.mark.parametrize("write", [write_wide_parquet, pytest.param(write_wide_orc, marks=pytest.mark.heavy)])
def test_columns(tmp_path, capped, write):
    names = [f"c{number}" for number in range(100_001)]
    write(tmp_path / "at", names[:-1])
    write(tmp_path / "past", names)
    view = capped(memory_mib=512, cpu_seconds=30)
    assert view.text("at/c99999=1/@cols.c7/data.csv") == "c7\n1\n"
    assert json.loads(view.read("at/data.jsonl")) == dict.fromkeys(names[:-1], 1)
    assert_refused(view, "past/data.csv", "100000")

    (tmp_path / "united").mkdir()
    os.link(tmp_path / "at", tmp_path / "united/a")
    write(tmp_path / "united/b", names[-2:])
    assert_refused(capped(memory_mib=512), "united/data.csv", "100000")


def pad_footer(path, size):
    """Grows the footer to the size by a hole in the file, as a field that readers do not know."""
    data = path.read_bytes()
    is_orc = data.startswith(b"ORC")
    if is_orc:
        head, field, ending = data[: -1 - data[-1]], orc_craft.varint(99 << 3 | 2), b""
        used = data[len(head) + 1]  # the postscript's first field
        postscript = orc_craft.message({1: size, 4: [0, 12], 8000: "ORC"})
        tail = postscript + bytes([len(postscript)])
    else:
        head, field, ending = data[:-9], b"\x08" + craft.zigzag(99), b"\0"
        used = int.from_bytes(data[-8:-4], "little") - 1
        tail = pack("I", size) + b"PAR1"
    hole = size - used - len(field) - len(craft.varint(256 * MIB - 1)) - len(ending)
    with path.open("wb") as file:
        file.write(head + field + craft.varint(hole))
        file.seek(hole, os.SEEK_CUR)
        file.write(ending + tail)


@pytest.mark.parametrize("write", [write_deep_parquet, write_deep_orc])
def test_footer_size(tmp_path, capped, write):
    for name, size in {"at": 256 * MIB, "past": 256 * MIB + 1}.items():
        write(tmp_path / name, 1)
        pad_footer(tmp_path / name, size)
    assert capped(memory_mib=768).text("at/data.csv") == "x\n1\n"
    small = capped()
    assert_refused(small, "past/data.csv", "256 MiB")
    number, message = small.failure("at/data.csv")
    assert number == errno.ENOMEM and "memory_limit" in message


@pytest.mark.heavy
def test_files_per_table(tmp_path, capped):
    links_per_file = 50_000  # filesystems allow only so many
    for folder in range(1_000_000 // links_per_file):
        (tmp_path / f"t/{folder}").mkdir(parents=True)
        first = craft.write(tmp_path / f"t/{folder}/0.parquet", [leaf("x", INT32)], [ONE])
        for number in range(1, links_per_file):
            os.link(first, f"{first.parent}/{number}.parquet")
    assert capped(memory_mib=1024, cpu_seconds=300).text("t/count.txt") == "1000000\n"
    os.link(first, tmp_path / "t/more.parquet")
    assert_refused(capped(memory_mib=512, cpu_seconds=60), "t/count.txt", "1000000")


@pytest.mark.heavy
def test_lines_of_keys(tmp_path, capped):
    pq.write_table(pa.table({"x": [-1, 7, 9_999_999, 10_000_000]}), tmp_path / "t.parquet")
    keys = "".join(f"{number}\n" for number in range(10_000_000))
    (tmp_path / "_at").write_text(keys)
    (tmp_path / "_past").write_text(keys + "-1\n")
    views = write_views(tmp_path / "_.ini", at="keys = x:_at", past="keys = x:_past")
    view = capped("-c", views, memory_mib=512, cpu_seconds=60)
    assert view.text("at/data.csv") == "x\n7\n9999999\n"
    assert_refused(view, "past/data.csv", "10000000")


def test_claimed_sizes_cost_nothing(tmp_path, capped):
    """Damage is EIO. ENOMEM would show that a claim was believed."""
    most = 2**31 - 1
    text = leaf("x", craft.BYTE_ARRAY)
    coded = page(craft.codes(0), 1, encoding=craft.RLE_DICTIONARY)
    delta_header = craft.varint(128) + craft.varint(4) + craft.varint(most) + b"\0"
    parquet_cases = {
        "values": (leaf("x", INT32), Chunk([page(pack("i", 1), most)])),
        "entries": (text, Chunk([craft.dictionary_page(craft.sized(b"a"), most), coded])),
        "string": (text, Chunk([page(pack("I", most) + b"a", 1)])),
        "fixed": (leaf("x", craft.FIXED, length=most), ONE),
        "lengths": (text, Chunk([page(delta_header, most, encoding=craft.DELTA_LENGTH)])),
        "prefixes": (text, Chunk([page(delta_header, most, encoding=craft.DELTA_BYTES)])),
        "chunk": (text, Chunk(ONE.pages, metadata={6: Long(2**62), 7: Long(2**62)})),
    }
    for codec in (1, 2, 4, 5, 6, 7):
        claim = page(craft.varint(most) + b"abc", 1, raw_size=most)
        parquet_cases[f"codec{codec}"] = (text, Chunk([claim], metadata={4: codec}))
    for name, (field, chunk) in parquet_cases.items():
        craft.write(tmp_path / name, [field], [chunk])
    for name, field_header in {"elements": b"\x29", "row_groups": b"\x49"}.items():
        footer = field_header + b"\xfc" + craft.varint(most) + b"\0"
        (tmp_path / name).write_bytes(b"PAR1" + footer + pack("I", len(footer)) + b"PAR1")

    length = {orc_craft.LENGTH: orc_craft.unsigned([[most]])[0]}
    for codec in ("none", "zstd"):
        string = Column("x", orc_craft.STRING, [[b"a"]], streams=length)
        entry = Column("x", orc_craft.STRING, [[0]], encoding={1: 1, 2: 1}, streams=length)
        items = Column("x", orc_craft.LIST, [[most]], [Column("", orc_craft.INT, [[1]])])
        for name, column in {"string": string, "entry": entry, "items": items}.items():
            orc_craft.write(tmp_path / f"orc_{name}_{codec}", orc_craft.table(column), codec=codec)

    view = capped(memory_mib=16)
    failures = {name: view.failure(f"{name}/data.csv") for name in os.listdir(tmp_path)}
    assert {name: failure for name, failure in failures.items() if failure[0] != errno.EIO} == {}


def test_honest_patterns_work_on_long_values(tmp_path, capped):
    values = ["lorem ipsum " * 100_000 + end for end in ("é1", "")]
    pq.write_table(pa.table({"x": values}), tmp_path / "t.parquet")
    view = capped()
    for pattern in [r"m? é\d$", r"m.*\d", r"(?i)M.+\d", r"[a-z]+\s+[^a-z]", "(?i)(IPSUM|DOLOR) É"]:
        assert view.text(f"t/x ~ '{pattern}'/count.txt") == "1\n"
    for operator, pattern in itertools.product(["like", "ilike"], ["%m" * 50 + "%1", "%m_" * 30 + "%é%"]):
        assert view.text(f"t/x {operator} '{pattern}'/count.txt") == "1\n"


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*[bc]", r"(a*)\1[bc]", "(?=a*+[bc])"])
def test_patterns_that_backtrack_are_refused(tmp_path, pattern):
    """The last two stay within PCRE2's own limit at each start, and would take hours in all."""
    pq.write_table(pa.table({"x": ["a" * (MIB // 4) + "!"]}), tmp_path / "t.parquet")
    assert "backtracks too much" in refusal(tmp_path, f"t/x ~ '{pattern}'/count.txt", cpu_seconds=5)


@pytest.mark.heavy
def test_stack_of_a_pattern(tmp_path):
    pq.write_table(pa.table({"x": ["ab" * MIB]}), tmp_path / "at")
    pq.write_table(pa.table({"x": ["ab" * 32 * MIB]}), tmp_path / "past")
    path = "x ~ '^(a|b)*$'/count.txt"
    assert answer(tmp_path, f"at/{path}", memory_mib=1024) == "1\n"
    assert "256 MiB of stack" in refusal(tmp_path, f"past/{path}", memory_mib=1024)


@pytest.mark.heavy
def test_a_sorted_row_within_a_sixth_of_the_memory(tmp_path):
    for name, size in {"at": 64 * MIB // 7, "past": 64 * MIB}.items():
        table = pa.table({"k": [2, 1], "x": ["x" * size, "y"]})
        pq.write_table(table, tmp_path / name, use_dictionary=False, write_statistics=False)
    assert answer(tmp_path, "at/@sort.k/data.csv") == f"k,x\n1,y\n2,{'x' * (64 * MIB // 7)}\n"
    assert "memory_limit" in refusal(tmp_path, "past/@sort.k/data.csv")


@pytest.mark.heavy
def test_links_behind_links(tmp_path):
    (tmp_path / "t").mkdir()
    pq.write_table(pa.table({"x": [1]}), tmp_path / "t/a.parquet")
    (tmp_path / "_links").mkdir()
    (tmp_path / "_empty").mkdir()
    (tmp_path / "t/first").symlink_to("../_links")
    for number in range(20_000):
        os.symlink("../_empty", f"{tmp_path}/_links/{number}")
    assert answer(tmp_path, "t/count.txt") == "1\n"
    (tmp_path / "_links/more").symlink_to("../_empty")
    assert "limit of 20000 links" in refusal(tmp_path, "t/count.txt")


def test_partition_columns(tmp_path):
    """No path has room for so many names, so each file brings a hundred."""
    for name, count in {"at": 1000, "past": 1001}.items():
        for first in range(0, count, 100):
            folder = tmp_path.joinpath(name, *(f"p{i}=1" for i in range(first, min(first + 100, count))))
            folder.mkdir(parents=True)
            craft.write(folder / "a.parquet", [leaf("x", INT32)], [ONE])
    assert answer(tmp_path, "at/p999=1/@cols.x,p999/data.csv") == "x,p999\n1,1\n"
    assert "limit of 1000 partition" in refusal(tmp_path, "past/data.csv")
