"""The same rows in every kind of source. Each takes them a batch at a time, and deletes those that
`is_live` rejects in its own way."""

from contextlib import closing
from urllib.parse import quote

import deltalake
import lake_craft
import pyarrow.parquet as pq
from database import shared_server
from faulty_servers import FaultyStore
from lake_checks import SCHEMA
from object_store import Bucket
from pyarrow import orc
from pyiceberg.catalog.sql import SqlCatalog

GROUP_ROWS = 50
TYPES = {"id": "long", "small": "int", "word": "string", "level": "double", "price": "decimal(9,2)"}
TYPES |= {"day": "date", "at": "timestamptz"}


def is_live(key):
    return key % 11 != 3


def live(batch):
    return batch.filter([is_live(key) for key in batch["id"].to_pylist()])


def dead_positions(batch):
    return [position for position, key in enumerate(batch["id"].to_pylist()) if not is_live(key)]


def dead_condition(batches):
    keys = [key for batch in batches for key in batch["id"].to_pylist() if not is_live(key)]
    return f"id in ({', '.join(map(str, keys))})"


class Source:
    """`stack` is an ExitStack for whatever must be closed."""

    is_ordered = True  # its rows come in the order in which they were added
    is_database = False  # which has no NaN, no instants before 1970, and indexes of its own
    names = SCHEMA.names
    version = None  # of a lake, now

    def __init__(self, folder, stack):
        self.folder, self.keys, self.env, self.batch_count = folder, f"path = {folder}", {}, 0

    def add(self, batches):
        for batch in batches:
            self.batch_count += 1
            self.add_batch(batch)


class Files(Source):
    def add_batch(self, batch):
        self.folder.mkdir(exist_ok=True)
        path = self.folder / str(self.batch_count)
        if self.batch_count % 3 == 0:
            orc.write_table(live(batch), path.with_suffix(".orc"))
        elif self.batch_count % 3 == 1:
            options = {"row_group_size": GROUP_ROWS, "write_page_index": True}
            pq.write_table(live(batch), path.with_suffix(".parquet"), **options)
        else:  # with nothing to prune by, lookups make value maps
            options = {"write_statistics": False, "use_dictionary": False}
            pq.write_table(live(batch), path.with_suffix(".parquet"), **options)


class Partitions(Source):
    is_ordered = False
    names = [name for name in SCHEMA.names if name != "word"] + ["word"]

    def add_batch(self, batch):
        words = live(batch)["word"].to_pylist()
        for word in set(words):
            value = "__HIVE_DEFAULT_PARTITION__" if word is None else quote(word, safe="")
            rows = live(batch).filter([other == word for other in words]).drop_columns("word")
            lake_craft.write(self.folder / f"word={value}/{self.batch_count}.parquet", rows)


class Delta(Source):
    is_ordered = False

    def add(self, batches):
        for batch in batches:
            deltalake.write_deltalake(self.folder, batch, mode="append", partition_by=["word"])
        table = deltalake.DeltaTable(self.folder)
        table.delete(dead_condition(batches))
        self.version = table.version()


class DeltaWithVectors(Source):
    def add_batch(self, batch):
        if self.batch_count == 1:
            self.table = lake_craft.Delta(self.folder, TYPES | {"small": "integer", "at": "timestamp"})
        added = self.table.file(f"{self.batch_count}.parquet", batch, row_group_size=GROUP_ROWS)
        self.table.commit(self.table.with_vector(added, dead_positions(batch), "ui"[self.batch_count % 2]))
        self.version = self.batch_count


class Iceberg(Source):
    is_ordered = False

    def __init__(self, folder, stack):
        super().__init__(folder, stack)
        catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=folder.parent.as_uri())
        catalog.create_namespace("n")
        self.table = catalog.create_table("n.t", SCHEMA, location=folder.as_uri())

    def add(self, batches):
        for batch in batches:
            self.table.append(batch)
        self.table.delete(dead_condition(batches))
        self.version = self.table.current_snapshot().snapshot_id


class IcebergWithDeletes(Source):
    def add_batch(self, batch):
        if self.batch_count == 1:
            self.table = lake_craft.Iceberg(self.folder, TYPES)
        table, positions = self.table, dead_positions(batch)
        table.commit(added := table.data(batch, row_group_size=GROUP_ROWS))
        path = lake_craft.path_of(added)
        if self.batch_count % 3 == 0:
            table.commit(table.vector(path, positions))
        elif self.batch_count % 3 == 1:
            table.commit(table.positions([path] * len(positions), positions))
        else:
            table.commit(table.equality({"id": batch["id"].take(positions)}))
        self.version = 2 * self.batch_count


def on_s3(local):
    class Uploaded(local):
        def __init__(self, folder, stack):
            super().__init__(folder, stack)
            self.bucket, self.store = Bucket(), stack.enter_context(closing(FaultyStore()))
            self.keys, self.env = f"path = {self.bucket.url}/t", self.store.env

        def add(self, batches):
            super().add(batches)
            self.bucket.put_folder(self.folder, "t/")
            self.store.replies.clear()

    return Uploaded


class Database(Source):
    is_database = True

    def __init__(self, folder, stack):
        super().__init__(folder, stack)
        self.server = shared_server()
        self.keys = f"url = {self.server.url}/crossed\npassword_file = {self.server.password_file}"
        self.server.sql(
            "CREATE TABLE crossed (id BIGINT PRIMARY KEY, small INT, word VARCHAR(200) CHARACTER SET utf8mb4,"
            " level DOUBLE, price DECIMAL(9, 2), day DATE, at DATETIME(6), KEY (word), KEY (price), KEY (at))"
        )
        stack.callback(self.server.sql, "DROP TABLE crossed")

    def add(self, batches):
        rows = [row.values() for batch in batches for row in live(batch).to_pylist()]
        tuples = [", ".join("NULL" if value is None else f"'{value}'" for value in row) for row in rows]
        self.server.sql(f"INSERT INTO crossed VALUES ({'), ('.join(tuples)})")


SOURCES = {
    "files": Files,
    "partitions": Partitions,
    "delta": Delta,
    "delta-vectors": DeltaWithVectors,
    "iceberg": Iceberg,
    "iceberg-deletes": IcebergWithDeletes,
    "s3-files": on_s3(Files),
    "s3-delta": on_s3(Delta),
    "s3-iceberg": on_s3(IcebergWithDeletes),
    "mysql": Database,
}
