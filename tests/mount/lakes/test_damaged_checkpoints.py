"""A checkpoint that has lost track of some files is refused, rather than read without their rows."""

import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from lake_craft import Delta


def test_a_sidecar_without_a_path(tmp_path, mount):
    table = Delta(tmp_path / "t", {"id": "long"}, features=("v2Checkpoint",))
    adds = [table.file(f"{i}.parquet", pa.table({"id": [i]})) for i in (1, 2)]
    table.commit(*adds)
    sidecars = tmp_path / "t/_delta_log/_sidecars"
    sidecars.mkdir()
    first = {key: adds[0]["add"][key] for key in ("path", "size")}
    pq.write_table(pa.Table.from_pylist([{"add": first}]), sidecars / "a.parquet")
    protocol, metadata = table.first
    actions = [protocol, {"metaData": {key: metadata["metaData"][key] for key in ("id", "schemaString")}}]
    actions += [{"sidecar": {"path": path, "sizeInBytes": 1}} for path in ("a.parquet", None)]
    rows = [dict.fromkeys(("protocol", "metaData", "sidecar")) | action for action in actions]
    pq.write_table(pa.Table.from_pylist(rows), table.log(1, f"checkpoint.{uuid.UUID(int=1)}.parquet"))
    view = mount(tmp_path)
    with pytest.raises(OSError):
        view.read("t/data.csv")
    assert "an action has no valid path" in view.text(".errors")
