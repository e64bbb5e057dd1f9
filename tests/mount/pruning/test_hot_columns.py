"""What a mount keeps of hot columns spares later views work, and changes no answer or error.
Plain Python gives the expected rows."""

import errno
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.orc as orc
import pyarrow.parquet as pq
import pytest
from harness import SEED
from kept_tables import bytes_read_by
from lake_craft import Delta, remove

ROWS, GROUP = 18_000, 6_000
IDS = "@cols.id/@header.no/data.csv"
LAYOUTS = ["coded", "plain", "fallback", "stripes"]


def make_columns():
    rng = random.Random(SEED)

    def column(make):
        return [None if rng.random() < 0.1 else make(rng.randrange(-700, 700)) for _ in range(ROWS)]

    return {
        "id": list(range(ROWS)),
        "number": column(lambda n: n),
        "skewed": column(lambda n: n if n % 2 else 0),
        "real": column(lambda n: -0.0 if n == 1 else n / 4),
        "word": column(lambda n: f"w{n}" if n else ""),
        "wide": column(lambda n: Decimal(n) * 10**20),
        "absent": [None] * GROUP + column(lambda n: n)[GROUP:],
    }


COLUMNS = make_columns()
NAMES = list(COLUMNS)[1:]


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    table = pa.table({**COLUMNS, "wide": pa.array(COLUMNS["wide"], pa.decimal128(30, 0))})
    layout = {"row_group_size": GROUP, "max_rows_per_page": 700}
    pq.write_table(table, folder / "coded.parquet", **layout)
    pq.write_table(table, folder / "plain.parquet", use_dictionary=False, write_page_index=True, **layout)
    pq.write_table(table, folder / "fallback.parquet", dictionary_pagesize_limit=2_000, **layout)
    orc.write_table(table, folder / "stripes.orc", compression="zstd", dictionary_key_size_threshold=0.8)
    (folder / "views.ini").write_text("[view odd]\ntable = plain\nwhere = skewed != 0\n")
    return folder


def literal(value):
    return f"'{value}'" if isinstance(value, str) else f"{value:f}" if isinstance(value, Decimal) else value


def random_test(rng):
    """A test in SQL, and the rows for which it is true."""
    name = rng.choice(NAMES)
    held = [value for value in COLUMNS[name] if value is not None]
    values = rng.sample(held, rng.choice([1, 1, 1, 3, 30]))
    if rng.random() < 0.2:
        values[0] = "" if name == "word" else 0
    is_negated = rng.random() < 0.1
    sql = f"{name} {'not ' * is_negated}in ({', '.join(str(literal(value)) for value in values)})"
    wanted = set(values)
    return sql, {
        row
        for row, value in enumerate(COLUMNS[name])
        if value is not None and (value in wanted) != is_negated
    }


def random_filter(rng):
    sql, rows = random_test(rng)
    other_sql, other_rows = random_test(rng)
    return rng.choice(
        [
            (sql, rows),
            (f"{sql} or {other_sql}", rows | other_rows),
            (f"{sql} and id >= 1000", {row for row in rows if row >= 1000}),
            (f"{sql} and not ({other_sql}) or {sql}", rows),
        ]
    )


def ids(view, path):
    return [int(line) for line in view.text(f"{path}/{IDS}").split()]


@pytest.mark.parametrize("memory", ["512M", "4M"])
@pytest.mark.parametrize("table", LAYOUTS)
def test_random_lookups_as_columns_grow_hot(lake, mount, table, memory):
    view = mount(lake, "-o", f"memory_limit={memory}")
    rng = random.Random(f"{SEED} {table}")
    for _ in range(70):
        sql, rows = random_filter(rng)
        assert ids(view, f"{table}/{sql}") == sorted(rows), sql


def test_a_map_that_another_view_made_shows_no_hidden_row(lake, mount):
    view = mount(lake, "-c", lake / "views.ini")
    for value in range(8):
        rows = [row for row in range(ROWS) if COLUMNS["number"][row] == value]
        assert ids(view, f"plain/number={value}") == rows
        assert ids(view, f"odd/number={value}") == [row for row in rows if COLUMNS["skewed"][row]]


def test_an_explanation_is_the_same_cold_and_warm(lake, mount):
    cold, warm = mount(lake), mount(lake)
    for value in range(6):
        ids(warm, f"coded/number={value}")
    reports = [view.explain("coded/number=9") for view in (cold, warm)]
    for key in ("rows", "steps", "bytes"):
        assert reports[0][key] == reports[1][key]


def test_tables_that_widen_a_column_do_not_share_its_map(tmp_path, mount):
    (tmp_path / "t").mkdir()
    numbers = [row % 1_000 for row in range(GROUP)]
    pq.write_table(pa.table({"n": pa.array(numbers, pa.int32())}), tmp_path / "t/a.parquet")
    pq.write_table(pa.table({"n": [0.5]}), tmp_path / "t/b.parquet")
    view = mount(tmp_path)
    for value in range(1, 7):
        assert view.text(f"t/n={value}/count.txt") == "6\n"


def write_large(path, first_id=0):
    """More than a first read keeps."""
    count = 1_000_000
    keys = pa.array(row * 7_919 % 1_000 for row in range(count))
    columns = {"id": range(first_id, first_id + count), "key": keys, "a": keys, "b": keys}
    pq.write_table(pa.table(columns), path, use_dictionary=False, row_group_size=100_000)


def bytes_read(view, path):
    before = view.proc("io", "rchar")
    assert view.read(f"{path}/data.csv").count(b"\n") > 1_000
    return view.proc("io", "rchar") - before


def test_a_third_sibling_reads_nothing_even_after_an_append(tmp_path, mount):
    (tmp_path / "t").mkdir()
    write_large(tmp_path / "t/a.parquet")
    size = (tmp_path / "t/a.parquet").stat().st_size
    view = mount(tmp_path, "-o", "refresh=0")
    assert bytes_read(view, "t/key=1") > size * 0.9
    bytes_read(view, "t/key=2")
    assert bytes_read(view, "t/key=3") < size / 100
    pq.write_table(pa.table({name: [4] for name in ("id", "key", "a", "b")}), tmp_path / "t/b.parquet")
    assert bytes_read(view, "t/key=4") < size / 100
    assert view.text("t/key=4/count.txt") == "1001\n"


@pytest.mark.parametrize(
    ("folder", "ending"), [("t/@by.key", "/data.csv"), ("t/@each.csv.key", ""), ("inbox", "")]
)
def test_one_pass_serves_siblings_that_were_listed(tmp_path, mount, folder, ending):
    write_large(tmp_path / "t.parquet")
    (tmp_path / ".ini").write_text("[view inbox]\ntable = t\nfiles = {key}.csv:data.csv\n")
    view = mount(tmp_path, "-c", tmp_path / ".ini")
    first, *others = [f"{folder}/{name}{ending}" for name in os.listdir(view / folder)[:5]]
    view.read(first)
    for path in others:
        assert bytes_read_by(view, (view / path).read_bytes) < 50_000
        assert view.read(path).count(b"\n") == 1_001


def write_long_keys(path, first_id=0, count=100_000):
    """The keys take 20 MB, which no view can keep in 16M. Returns the row of each."""
    rng = random.Random(first_id)
    rows = {rng.randbytes(100).hex(): first_id + row for row in range(count)}
    table = pa.table({"id": list(rows.values()), "key": list(rows)})
    pq.write_table(table, path, use_dictionary=False, row_group_size=20_000, max_rows_per_page=500)
    return rows


def test_the_part_of_a_table_that_fits_stays_until_another_table_is_wanted(tmp_path, mount):
    write_long_keys(tmp_path / "large.parquet", count=120_000)
    write_long_keys(tmp_path / "small.parquet", count=40_000)
    view = mount(tmp_path, "-o", "memory_limit=24M", "-o", "threads=2")

    def share_read(table, number):
        count = view / f"{table}/key like '%abc{number}%'/count.txt"
        return bytes_read_by(view, count.read_bytes) / (tmp_path / f"{table}.parquet").stat().st_size

    assert max([share_read("large", number) for number in range(8)][2:]) < 0.8
    assert max([share_read("small", number) for number in range(5)][3:]) < 0.05


@pytest.mark.heavy
def test_part_of_a_table_stays_beside_the_text_of_large_views(tmp_path, mount):
    rows = write_long_keys(tmp_path / "t.parquet", count=1_500_000)
    view = mount(tmp_path, "-o", "memory_limit=256M", "-o", "threads=2")
    costs = []
    for bound in ("50", "51", "52", "53", "54"):
        path = view / f"t/key < '{bound}'/data.csv"
        costs.append(bytes_read_by(view, path.stat))
        assert path.read_bytes().count(b"\n") == 1 + sum(key < bound for key in rows)
    assert sum(costs[2:]) < 0.75 * 3 * costs[0]


def test_a_value_map_spares_the_scan(tmp_path, mount):
    rows = write_long_keys(tmp_path / "t.parquet")
    view = mount(tmp_path, "-o", "memory_limit=16M")
    costs = []
    for key in list(rows)[::12_345]:
        costs.append(bytes_read_by(view, (view / f"t/key='{key}'/{IDS}").stat))
        assert ids(view, f"t/key='{key}'") == [rows[key]]
    assert costs[0] > 15_000_000 and max(costs[3:]) < 1_000_000


def test_a_value_map_shows_no_deleted_row(tmp_path, mount):
    lake = Delta(tmp_path / "t", {"id": "long", "key": "long"})
    lake.commit(
        added := lake.file("a.parquet", {"id": range(GROUP), "key": [n % 1_000 for n in range(GROUP)]})
    )
    view = mount(tmp_path, "-o", "refresh=0")
    for value in range(5):
        assert ids(view, f"t/key={value}") == list(range(value, GROUP, 1_000))
    lake.commit(remove(added), lake.with_vector(added, range(1_000, 2_000)))
    for value in range(3, 8):
        assert ids(view, f"t/key={value}") == [value, *range(2_000 + value, GROUP, 1_000)]


def test_old_files_are_not_filtered_again_after_an_append(tmp_path, mount):
    (tmp_path / "t").mkdir()
    rows = write_long_keys(tmp_path / "t/a.parquet")
    view = mount(tmp_path, "-o", "memory_limit=16M", "-o", "refresh=0")
    path = "t/key like '%abc%'"
    assert bytes_read_by(view, lambda: ids(view, path)) > 15_000_000
    rows |= write_long_keys(tmp_path / "t/b.parquet", len(rows), 100)
    assert bytes_read_by(view, lambda: ids(view, path)) < 2_000_000
    assert ids(view, path) == [row for key, row in rows.items() if "abc" in key]


def test_a_replaced_file_is_not_answered_from_the_old_map(tmp_path, mount):
    view = None
    for shift in (0, 1):
        keys = [(row + shift) % 1_000 for row in range(GROUP)]
        pq.write_table(pa.table({"id": range(GROUP), "key": keys}), tmp_path / "_new")
        (tmp_path / "_new").rename(tmp_path / "t.parquet")
        view = view or mount(tmp_path, "-o", "refresh=0")
        for value in range(5):
            assert ids(view, f"t/key={value}") == [row for row, key in enumerate(keys) if key == value]


def test_damage_fails_the_same_views_cold_and_warm(tmp_path, mount):
    path = tmp_path / "t.parquet"
    table = pa.table({"key": [row % 1_000 for row in range(GROUP)], "id": range(GROUP)})
    layout = {"write_page_checksum": True, "write_page_index": True, "max_rows_per_page": 1_000}
    pq.write_table(table, path, use_dictionary=False, compression="none", **layout)
    chunk = pq.read_metadata(path).row_group(0).column(0)
    data = bytearray(path.read_bytes())
    data[chunk.data_page_offset + chunk.total_compressed_size - 1] ^= 1  # in the last page
    path.write_bytes(data)
    view = mount(tmp_path)
    for value in range(6):
        assert ids(view, f"t/key={value}/id.lt.5000") == list(range(value, 5_000, 1_000))
        assert view.failure(f"t/key={value}/{IDS}")[0] == errno.EIO
