"""What is cached about a file must hold for every table, and every version of one, that reads it."""

import errno

import pyarrow as pa
import pytest
from directories import kept, write_files
from harness import run
from lake_craft import Delta, Iceberg, add, partition_field

ROWS = 3000
IN_ORDER = list(range(ROWS))
SHUFFLED = [i * 7 % ROWS for i in range(ROWS)]


def mount_with(mount, tmp_path, configuration):
    (tmp_path / "conf").write_text(configuration)
    return mount(tmp_path / "source", "-c", tmp_path / "conf", "-o", "refresh=0")


def test_the_order_of_a_column_does_not_vouch_for_one_in_another_case(mount, tmp_path):
    """The last file names the columns. `Id` means the file's `id`, unless the table has an `id` too."""
    folder = tmp_path / "source/t"
    write_files(folder, {"0.parquet": {"id": IN_ORDER, "ID": SHUFFLED}, "1.parquet": {"Id": [ROWS]}})
    view = mount_with(mount, tmp_path, "[table t]\nschema = last\nassert_sorted = Id\n")
    assert view.text("t/Id.lt.3/count.txt") == "3\n"
    write_files(folder, {"2.parquet": {"id": [ROWS], "Id": [ROWS]}})
    assert view.text("t/@off.sorted/@cols.Id/@limit.3/data.csv").split() == ["Id", "0", "7", "14"]
    code, line = view.failure("t/Id.lt.3/count.txt")
    assert code == errno.EIO and "assert_sorted is false" in line


def add_index(kind, mount, tmp_path, keys):
    if kind == "disk":
        run("index", tmp_path / "source", "t", keys)
    return mount_with(mount, tmp_path, f"[table t]\nindex = {keys}\n" if kind == "memory" else "")


def found_by_index(view, path):
    view.explain(path)  # waits for an index in memory
    return kept(view, path)


@pytest.mark.parametrize("kind", ["disk", "memory"])
def test_an_index_of_timestamps_after_they_are_widened(kind, mount, tmp_path):
    """An INT96 file widens the column to 128 bits, while its type keeps its name."""

    def columns(values):
        return {"id": values, "at": pa.array([value * 10**9 for value in values], pa.timestamp("ns"))}

    folder, path = tmp_path / "source/t", "t/at=1970-01-01T00:00:14"
    write_files(folder, {"0.parquet": columns(SHUFFLED)})
    view = add_index(kind, mount, tmp_path, "at")
    assert found_by_index(view, path) == [14]
    write_files(folder, {"1.parquet": columns([ROWS])}, use_deprecated_int96_timestamps=True)
    assert found_by_index(view, path) == [14]


@pytest.mark.parametrize("kind", ["disk", "memory"])
def test_an_index_after_its_file_moves_to_another_partition(kind, mount, tmp_path):
    table = Delta(tmp_path / "source/t", {"id": "long", "p": "long"}, partitions=["p"])
    table.commit(table.file("a.parquet", {"id": SHUFFLED}, {"p": "1"}))
    view = add_index(kind, mount, tmp_path, "p,id")
    assert found_by_index(view, "t/p=1/id=14") == [14]
    table.commit(add("a.parquet", partition={"p": "2"}))
    assert found_by_index(view, "t/p=2/id=14") == [14]
    assert view.explain("t/p=2/id=14")["rows"]["scanned"] <= 1
    assert found_by_index(view, "t/p=1 or id=14") == [14]


def test_equality_deletes_after_a_file_moves_to_another_partition(mount, tmp_path):
    """The file lacks the key's column, so its identity partition supplies the value."""
    table = Iceberg(tmp_path / "source/t", {"id": "long", "p": "long"}, specs=([partition_field(2)], ()))
    entry = table.data({"id": [1, 2]}, partition=[1])
    table.commit(entry)
    table.commit(table.equality({"p": [1], "id": [1]}, spec=1))
    view = mount_with(mount, tmp_path, "")
    assert kept(view, "t") == [2]
    entry["f2"]["f102"] = {"f1000": 5}
    table.add_manifest([entry], 0, False)
    table.manifests[0] = table.manifests.pop() | {"f515": 1}
    table.commit()
    assert view.text("t/data.csv") == "id,p\n1,5\n2,5\n"
