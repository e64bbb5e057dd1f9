"""Tables that other programs keep committing to, each with a record of its versions.

A version is a set of batches of numbered rows, less the deleted values of `k` in each. One commit adds
a batch, drops the oldest, or deletes from one, so successive versions share most of their files.
"""

import datetime as dt
import functools
import time
from pathlib import Path

import deltalake
import lake_craft
import pyarrow as pa
from object_store import Bucket
from pyiceberg.catalog.sql import SqlCatalog

BATCH_ROWS, MOST_BATCHES, K_COUNT = 1500, 4, 25
DAY_SECONDS = 86_400
LATE_DAY_NUMBER = round(time.time() / DAY_SECONDS)  # its midnight is within a time zone's reach of now
DAYS = [dt.date(1970, 1, 1) + dt.timedelta(LATE_DAY_NUMBER - back) for back in (1, 0)]
SCHEMA = pa.schema([("id", pa.int64()), ("k", pa.int64()), ("day", pa.date32()), ("name", pa.string())])


def batch_ids(batch):
    return range(batch * BATCH_ROWS, (batch + 1) * BATCH_ROWS)


@functools.lru_cache(200)
def batch_rows(batch):
    return [(i, i % K_COUNT, DAYS[i % 2], f"{'name' * (batch % 5)}{i}") for i in batch_ids(batch)]


def batch_table(batch):
    return pa.table(list(zip(*batch_rows(batch), strict=True)), schema=SCHEMA)


def version_rows(version):
    return [row for batch, deleted in version.items() for row in batch_rows(batch) if row[1] not in deleted]


def condition(batch, k):
    """Selects the batch's rows with that `k`, or with None all of them."""
    ids = batch_ids(batch)
    return f"id >= {ids.start} and id < {ids.stop}" + ("" if k is None else f" and k = {k}")


class ChangingTable:
    """A subclass has `append(batch)`, `delete(batch, k)`, and the `keys` of its [table] section."""

    def __init__(self):
        self.versions = [{0: frozenset()}]
        self.append(0)

    def commit(self, rng):
        """The version is recorded first, since a reader may see it before the writer returns."""
        version = dict(self.versions[-1])
        batch = rng.choice(list(version))
        if len(version) == MOST_BATCHES:
            change = functools.partial(self.delete, min(version), None)
            del version[min(version)]
        elif len(self.versions) % 3 == 2:
            k = rng.choice([k for k in range(K_COUNT) if k not in version[batch]])
            change = functools.partial(self.delete, batch, k)
            version[batch] |= {k}
        else:
            change = functools.partial(self.append, max(version) + 1)
            version[max(version) + 1] = frozenset()
        self.versions.append(version)
        change()

    def vacuum(self):
        """Removes whatever only earlier versions need."""


class DeltaRewritten(ChangingTable):
    """By deltalake, which rewrites a file to delete from it."""

    def __init__(self, root):
        self.root, self.keys = root, f"path = {root}"
        brief_log = {"delta.logRetentionDuration": "interval 1 seconds"}
        self.table = deltalake.DeltaTable.create(root, SCHEMA, configuration=brief_log)
        super().__init__()

    def append(self, batch):
        deltalake.write_deltalake(self.table, batch_table(batch), mode="append")

    def delete(self, batch, k):
        self.table.delete(condition(batch, k))

    def vacuum(self):
        self.table.vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)
        self.table.create_checkpoint()
        self.table.cleanup_metadata()


class DeltaInS3(DeltaRewritten):
    """Written locally, and copied to a bucket in the order in which a writer would change it."""

    def __init__(self, root):
        self.bucket, self.copied = Bucket(), set()
        super().__init__(root)
        self.keys = f"path = {self.bucket.url}/t"
        self.copy()

    def copy(self):
        names = {str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file()}
        changed = names - (self.copied - {"_delta_log/_last_checkpoint"})
        for name in sorted(changed, key=lambda name: (name.startswith("_"), name)):
            self.bucket.put(f"t/{name}", (self.root / name).read_bytes())
        for name in sorted(self.copied - names):
            self.bucket.delete(f"t/{name}")
        self.copied = names

    def commit(self, rng):
        super().commit(rng)
        self.copy()

    def vacuum(self):
        super().vacuum()
        self.copy()


class DeltaWithVectors(ChangingTable):
    """Written from the specification, since deltalake writes no deletion vectors. Its log only grows."""

    def __init__(self, root):
        self.keys, self.files = f"path = {root}", {}
        self.table = lake_craft.Delta(root, {"id": "long", "k": "long", "day": "date", "name": "string"})
        self.unused = []
        super().__init__()

    def append(self, batch):
        self.files[batch] = self.table.file(f"{batch:06}.parquet", batch_table(batch), row_group_size=400)
        self.table.commit(self.files[batch])

    def delete(self, batch, k):
        old = self.files.pop(batch)
        if k is None:
            self.table.commit(lake_craft.remove(old))
            self.unused.append(self.table.root / old["add"]["path"])
            return
        deleted = self.versions[-1][batch]
        positions = [position for position, row in enumerate(batch_rows(batch)) if row[1] in deleted]
        self.files[batch] = self.table.with_vector(old, positions)
        self.table.commit(lake_craft.remove(old), self.files[batch])

    def vacuum(self):
        while self.unused:
            self.unused.pop().unlink()


class IcebergRewritten(ChangingTable):
    """By pyiceberg. It writes metadata in place, so only the hint says that a commit is complete."""

    def __init__(self, root):
        self.root, self.keys = root, f"path = {root}"
        uri = f"sqlite:///{root.with_name(f'_{root.name}.db')}"
        catalog = SqlCatalog("test", uri=uri, warehouse=root.parent.as_uri())
        catalog.create_namespace("n")
        properties = {"write.metadata.previous-versions-max": "1", "write.parquet.row-group-limit": "400"}
        self.table = catalog.create_table("n.t", SCHEMA, location=root.as_uri(), properties=properties)
        super().__init__()

    def publish(self):
        staged = self.root / "metadata/.hint"
        staged.write_text(Path(self.table.metadata_location).name)
        staged.rename(self.root / "metadata/version-hint.text")

    def append(self, batch):
        self.table.append(batch_table(batch))
        self.publish()

    def delete(self, batch, k):
        self.table.delete(condition(batch, k))
        self.publish()

    def vacuum(self):
        self.table.maintenance.expire_snapshots().older_than(dt.datetime.now(dt.UTC)).commit()
        self.publish()
        snapshot = self.table.current_snapshot()
        needed = [self.table.metadata_location, snapshot.manifest_list, "version-hint.text"]
        needed += [manifest.manifest_path for manifest in snapshot.manifests(self.table.io)]
        needed += [task.file.file_path for task in self.table.scan().plan_files()]
        names = {Path(path).name for path in needed}
        for path in list(self.root.glob("*/*")):
            if path.name not in names:
                path.unlink()


class Database(ChangingTable):
    def __init__(self, server):
        self.server = server
        self.keys = f"url = {server.url}/soaked\npassword_file = {server.password_file}"
        server.sql("CREATE TABLE soaked (id BIGINT PRIMARY KEY, k BIGINT, day DATE, name VARCHAR(40))")
        super().__init__()

    def run_durably(self, statement):
        flush = "SET GLOBAL innodb_flush_log_at_trx_commit"
        self.server.sql(f"{flush} = 1; {statement}; {flush} = 0")

    def append(self, batch):
        values = ", ".join(f"({i}, {k}, '{day}', '{name}')" for i, k, day, name in batch_rows(batch))
        self.run_durably(f"INSERT INTO soaked VALUES {values}")

    def delete(self, batch, k):
        self.run_durably(f"DELETE FROM soaked WHERE {condition(batch, k)}")
