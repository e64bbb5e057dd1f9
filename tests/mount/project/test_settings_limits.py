"""Each limit on a path or a configuration, at it and just past it, under caps on memory and CPU time."""

import datetime as dt

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import run
from limits import MIB, answer, refusal


@pytest.fixture
def source(tmp_path):
    pq.write_table(pa.table({"x": [1.5], "day": [dt.date(2000, 1, 2)], "s": ["a"]}), tmp_path / "t.parquet")
    return tmp_path


def configured(source, text):
    (source / "_.ini").write_text(text)
    return "-c", source / "_.ini"


@pytest.mark.parametrize(
    ("at", "expected", "past", "cause"),
    [
        ("@cols.x/@round.76", "1.5" + "0" * 75, "@cols.x/@round.77", "76"),
        (f"@cols.day/@date.YYYY{'-' * 60}", "2000" + "-" * 60, f"@cols.day/@date.YYYY{'-' * 61}", "64"),
        (f"@cols.x/day<today{'+1d' * 16}", "1.5", f"@cols.x/day<today{'+1d' * 17}", "limit of 16 offsets"),
        ("@cols.x/day<today+9999999d", "1.5", "@cols.x/day<today+10000000d", "7 digits"),
        ("@cols.x" + "/x>0" * 1023, "1.5", "@cols.x" + "/x>0" * 1024, "limit of 1024 segments"),
    ],
    ids=["places", "date pattern", "offsets", "digits of an offset", "segments"],
)
def test_in_a_path(source, at, expected, past, cause):
    assert answer(source, f"t/{at}/data.csv").splitlines()[1:] == [expected]
    assert cause in refusal(source, f"t/{past}/data.csv")[-200:]


def test_threads(source):
    assert run("cat", "-o", "threads=1024", source, "t/count.txt").stdout == b"1\n"
    assert b"1024" in run("cat", "-o", "threads=1025", source, "t/count.txt", check=False).stderr


@pytest.mark.heavy
def test_size_of_a_configuration(source):
    def of_size(size):
        return configured(source, "[view v]\ntable = t\n;".ljust(size, "x"))

    assert answer(source, "v/count.txt", *of_size(64 * MIB), memory_mib=256) == "1\n"
    assert "limit of 64 MiB" in refusal(source, "v/count.txt", *of_size(64 * MIB + 1), memory_mib=256)


@pytest.mark.heavy
def test_many_sections(source):
    """They take more than the default memory_limit, so the option must apply before the file is read."""
    flags = configured(source, "".join(f"[view v{number}]\ntable = t\n" for number in range(100_000)))
    assert answer(source, "v7/count.txt", *flags, memory_mib=1024) == "1\n"


@pytest.mark.heavy
def test_many_tests_in_a_filter(source):
    where = " or ".join(f"(x > {low} and x < {low + 1})" for low in range(50_000, 0, -1))
    flags = configured(source, f"[view v]\ntable = t\nwhere = {where}\n")
    assert answer(source, "v/count.txt", *flags, memory_mib=256) == "1\n"


def test_names_in_a_path_pattern(source):
    def of_length(count):
        return configured(source, f"[table p]\npath = {source}/_p/{'*/' * (count - 1)}*.parquet\n")

    folder = source.joinpath("_p", *"d" * 62)
    folder.mkdir(parents=True)
    (folder / "t.parquet").hardlink_to(source / "t.parquet")
    assert answer(source, "p/count.txt", *of_length(63)) == "1\n"
    assert "limit of 63 names" in refusal(source, "p/count.txt", *of_length(64))


def test_columns_in_a_name_of_a_path_pattern(source):
    """The second file's name nearly fits in more ways than could ever be tried."""

    def of_count(count):
        name = "-".join(f"{{k{i}}}" for i in range(count))
        return configured(source, f"[table p]\npath = {source}/_p/{name}.parquet\n")

    (source / "_p").mkdir()
    for name in ("-".join(map(str, range(16))) + ".parquet", "1-" * 120 + ".orc"):
        (source / "_p" / name).hardlink_to(source / "t.parquet")
    assert answer(source, "p/@cols.k0,k15/data.csv", *of_count(16)) == "k0,k15\n0,15\n"
    assert "limit of 16 columns" in refusal(source, "p/count.txt", *of_count(17))


def with_copybook(source, text):
    """Its first field is S or X, for the column of that name."""
    (source / "_.cpy").write_text(text)
    column = text.split()[3].lower()
    return configured(source, f"[view v]\ntable = t\ncols = {column}\ncopybook = _.cpy\neol = none\n")


@pytest.mark.parametrize(
    ("at", "expected", "past", "cause"),
    [
        ("S PIC X(1048576)", "a".ljust(MIB), "S PIC X(1048577)", "limit of 1048576"),
        (
            "S PIC X. 05 FILLER PIC X(1048575)",
            "a".ljust(MIB),
            "S PIC XX. 05 FILLER PIC X(1048575)",
            "limit of 1048576",
        ),
        ("X PIC 9(37)V9", "15".zfill(38), "X PIC 9(38)V9", "38 digits"),
        ("X PIC 9(17)V9 COMP", "\0" * 7 + "\x0f", "X PIC 9(18)V9 COMP", "18 digits"),
    ],
    ids=["field", "record", "digits", "binary digits"],
)
def test_in_a_copybook(source, at, expected, past, cause):
    assert answer(source, "v/data.dat", *with_copybook(source, f"01 R. 05 {at}.\n")) == expected
    assert cause in refusal(source, "v/data.dat", *with_copybook(source, f"01 R. 05 {past}.\n"))


@pytest.mark.heavy
def test_size_of_a_copybook(source):
    count = 4 * MIB // 16 - 1
    text = "01 R. 05 S PIC X.\n" + "05 PIC X.\n" * count
    assert (
        answer(source, "v/data.dat", *with_copybook(source, text.ljust(4 * MIB)), memory_mib=256)
        == "a" + " " * count
    )
    assert "limit of 4 MiB" in refusal(source, "v/data.dat", *with_copybook(source, text.ljust(4 * MIB + 1)))


def test_columns_of_an_index(tmp_path):
    names = [f"c{number}" for number in range(33)]
    pq.write_table(pa.table({name: [1] for name in names}), tmp_path / "t.parquet")
    run("index", tmp_path, "t", ",".join(names[:32]))
    assert len(list(tmp_path.glob(".sievefs/t/*/*.parquet"))) == 1
    assert b"32" in run("index", tmp_path, "t", ",".join(names), check=False).stderr.split(b"c32")[-1]
