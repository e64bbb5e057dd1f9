"""data.parquet of very long, large or wide rows stays within the budget."""

import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from directories import write_files
from harness import SEED, cat


def long_list(rng, scale):
    count = 5_000_000 // scale
    return {"x": pa.ListArray.from_arrays([0, 1, count], rng.integers(0, 2**60, count))}


def list_of_words(rng, scale):
    count = 5_000_000 // scale
    return {"x": pa.ListArray.from_arrays([0, 1, count], pa.array(rng.permutation(count)).cast(pa.string()))}


def huge_cells(rng, scale):
    return {"x": [rng.bytes(50_000_000 // scale) for _ in range(4)]}


def images(rng, scale):
    return {"x": [rng.bytes(300_000) for _ in range(1000 // scale)]}


def many_columns(rng, scale):
    return {f"x{i}": rng.random(10_000) for i in range(5000 // scale)}


@pytest.mark.parametrize("scale", [8, pytest.param(1, marks=pytest.mark.heavy)])
@pytest.mark.parametrize(
    "shape",
    [long_list, list_of_words, huge_cells, images, pytest.param(many_columns, marks=pytest.mark.heavy)],
)
def test_default_files_can_be_written(shape, scale, tmp_path):
    """At full size these fit the default limit. A smaller copy gets the same share of it."""
    table = pa.table(shape(np.random.default_rng(SEED), scale))
    write_files(tmp_path, {"t.parquet": table})
    config = tmp_path / ".config"
    config.write_text(f"[mount]\nmemory_limit = {512 // scale}M\n[view named]\ntable = t\n")
    for view, expected in {"t": table, "t/@offset.1": table[1:], "named": table}.items():
        written = pq.read_table(io.BytesIO(cat(tmp_path, f"{view}/data.parquet", "-c", config)))
        assert written.equals(expected), view
    (tmp_path / "t.parquet").unlink()
