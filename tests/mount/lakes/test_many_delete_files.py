"""Iceberg tables as streaming writers leave them: each commit adds a data file and deletes."""

import os
import random

import pyarrow as pa
import pytest
from harness import SEED
from lake_craft import Iceberg, partition_field, path_of, with_ids, write
from limits import answer


def of_commit(entry, sequence):
    return entry | {"f3": sequence}


@pytest.mark.parametrize("large_share", [0, 0.1], ids=["small files", "some too large to merge"])
def test_a_delete_applies_to_older_rows_of_its_partition(tmp_path, mount, large_share):
    rng = random.Random(SEED)
    table = Iceberg(tmp_path / "t", dict.fromkeys(["p", "a", "b"], "long"), [[partition_field(1)], []])
    entries, live = [], []
    for sequence in range(1, 121):
        p, key = rng.randrange(2), rng.choice("aab")
        is_global = rng.random() < 0.25
        gone = [rng.randrange(200) for _ in range(rng.randrange(6))]
        gone += range(1000, 21_000) if rng.random() < large_share else []
        place = {"spec": 1} if is_global else {"partition": [p]}
        if rng.random() < 0.1:
            deletes = table.positions(["s3://bucket/elsewhere/gone.parquet"], [0], partition=[p])
        else:
            deletes = table.equality(
                {key: pa.array(gone, pa.int64())}, row_group_size=len(gone) // 2 + 1, **place
            )
            live = [row for row in live if row[key] not in gone[:5] or not (is_global or row["p"] == p)]
        rows = [
            {"p": p, "a": rng.randrange(200), "b": rng.randrange(200)} for _ in range(rng.choice([2, 90]))
        ]
        live += rows
        data = table.data(pa.Table.from_pylist(rows), partition=[p])
        entries += [of_commit(deletes, sequence), of_commit(data, sequence)]
    table.commit(*entries)

    view = mount(tmp_path)
    for path, kept in {"p=1": {1}, "p=0": {0}, "p.ge.0": {0, 1}}.items():
        expected = [f"{row['p']},{row['a']},{row['b']}" for row in live if row["p"] in kept]
        assert view.text(f"t/{path}/data.csv").splitlines()[1:] == expected


def test_a_position_delete_applies_from_its_own_commit_on(tmp_path):
    """Each names rows of any data file, also of later ones, to which it does not apply."""
    rng, table = random.Random(SEED), Iceberg(tmp_path / "t", {"id": "long"})
    files = [table.data({"id": range(10 * number, 10 * number + 10)}) for number in range(20)]
    entries, live = [], set(range(200))
    for commit, data in enumerate(files):
        gone = rng.sample(range(200), 8)
        deletes = table.positions([path_of(files[row // 10]) for row in gone], [row % 10 for row in gone])
        entries += [of_commit(data, commit + 1), of_commit(deletes, commit + 1)]
        live -= {row for row in gone if row // 10 <= commit}
    table.commit(*entries)
    assert list(map(int, answer(tmp_path, "t/data.csv").split()[1:])) == sorted(live)


@pytest.mark.heavy
def test_a_data_file_does_not_open_each_delete_file(tmp_path):
    """That would be 12 million opens, far past the cap on CPU time."""
    table, entries, commits = Iceberg(tmp_path / "t", {"id": "long"}), [], 5000
    for name, ids, fields in [("rows", [1, 2], {}), ("gone", [2], {"f134": 2, "f135": [1]})]:
        write(table.root / name, with_ids({"id": ids}, table.ids))
        for sequence in range(1, commits + 1):
            os.link(table.root / name, table.root / f"{name}{sequence}.parquet")
            entries.append(of_commit(table.entry(f"{name}{sequence}.parquet", len(ids), **fields), sequence))
    table.commit(*entries)
    assert answer(tmp_path, "t/count.txt", memory_mib=256) == f"{commits + 1}\n"
