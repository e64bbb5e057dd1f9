"""What is remembered about a column's order holds only for the type that it was read as."""

import errno

import pyarrow as pa
import pyarrow.parquet as pq

ROWS = 3000
# Under "schema = last", tables in one directory share what is cached about its files.
TWO_TABLES = """
[table numbers]
path = {path}
schema = last
{claim}
[table texts]
path = {path}
schema = last
text = id
{claim}
"""


def mount_both(mount, tmp_path, claim=""):
    (tmp_path / "source/t").mkdir(parents=True)
    table = pa.table({"id": range(ROWS)})
    layout = {
        "sorting_columns": [pq.SortingColumn(0)],
        "write_statistics": False,
        "row_group_size": ROWS // 2,
    }
    pq.write_table(table, tmp_path / "source/t/0.parquet", **layout)
    (tmp_path / "conf").write_text(TWO_TABLES.format(path=tmp_path / "source/t", claim=claim))
    return mount(tmp_path / "source", "-c", tmp_path / "conf")


def test_numbers_in_order_are_not_taken_for_texts_in_order(mount, tmp_path):
    view = mount_both(mount, tmp_path)
    assert view.text("numbers/id.lt.3/@header.no/data.csv").split() == ["0", "1", "2"]
    expected = [text for text in map(str, range(ROWS)) if text >= "9"]
    assert view.text("texts/id.ge.9/@header.no/data.csv").split() == expected


def test_an_assertion_about_numbers_does_not_vouch_for_their_texts(mount, tmp_path):
    view = mount_both(mount, tmp_path, "assert_sorted = id")
    assert view.text("numbers/id.lt.3/count.txt") == "3\n"
    code, line = view.failure("texts/id.ge.9/count.txt")
    assert code == errno.EIO and "row 11 is out of ascending order" in line  # "10" follows "9"
