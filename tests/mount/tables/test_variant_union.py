"""A table whose files shred one Variant column in different ways."""

import duckdb
import pyarrow as pa
import pytest
import variants
from directories import kept

VALUES = [{"a": 1, "b": "x"}, {"a": 1.5}, {"a": "one", "c": [2]}, 7, variants.MISSING]
SHREDDINGS = {
    "more_keys": [{"a": pa.int64()}, {"b": pa.string(), "A": pa.int64()}, None],
    "other_types": [{"a": pa.int64()}, {"a": pa.float64()}, {"a": pa.string()}],
    "other_shapes": [{"c": [pa.int64()]}, None, pa.int64()],
}


@pytest.mark.parametrize("rule", ["schema=union", "schema=last"])
def test_shredding_may_differ_between_files(rule, tmp_path, mount):
    for table, shreddings in SHREDDINGS.items():
        (tmp_path / table).mkdir()
        for i, shredding in enumerate(shreddings):
            columns = {"id": range(len(VALUES)), "var": variants.column(VALUES, shredding)}
            variants.write(pa.table(columns), tmp_path / table / f"{i}.parquet")
    view = mount(tmp_path, "-o", rule)
    expected = [f'{{"var":{variants.as_json(value)}}}' for value in VALUES] * 3
    for table in SHREDDINGS:
        assert view.text(f"{table}/@cols.var/data.jsonl").splitlines() == expected, table
        assert kept(view, f"{table}/var.a.gt.1.2") == [1] * 3, table
        assert kept(view, f"{table}/var.b=x") == [0] * 3, table


def test_duckdbs_infinite_dates_keep_their_stored_numbers(tmp_path, mount):
    (tmp_path / "t").mkdir()
    shredded = tmp_path / "t/0.parquet"
    dates = "(values ('infinity'), ('-infinity'), ('2020-01-02')) t(d)"
    duckdb.sql(f"copy (select d::date::variant as var from {dates}) to '{shredded}'")
    variants.write(pa.table({"var": variants.column([7], pa.int64())}), tmp_path / "t/1.parquet")
    output = tmp_path / ".output"
    output.write_bytes(mount(tmp_path).read("t/data.parquet"))
    found = duckdb.sql(f"select var::varchar from read_parquet('{output}')").fetchall()
    assert found == [("infinity",), ("-infinity",), ("2020-01-02",), ("7",)]
