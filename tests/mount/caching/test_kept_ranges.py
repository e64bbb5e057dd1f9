"""cache_dir with remote tables: a range is fetched once for each version of its object."""

from contextlib import closing

import pyarrow as pa
import pytest
from harness import cat, run
from lake_craft import Delta, Iceberg
from object_store import Bucket, Proxy, Reply
from remote_tables import csv_of, ids_csv, noise, parquet


@pytest.fixture
def proxy():
    with closing(Proxy()) as started:
        yield started


def reads(proxy, url, path, cache, expected):
    """The targets of the reads that one `sievefs cat` makes."""
    proxy.requests.clear()
    assert cat(url, path, "-o", f"cache_dir={cache}", env=proxy.env) == expected
    return [request.target for request in proxy.requests if request.is_read]


def test_an_object_is_fetched_again_only_when_it_changes(proxy, tmp_path):
    bucket, sizes = Bucket(), set()
    for seed in (1, 2):
        table = noise(20_000, seed=seed)
        data = parquet(table, compression="none", use_dictionary=False)
        sizes.add(len(data))
        bucket.put("t.parquet", data)
        assert reads(proxy, bucket.url, "t/data.csv", tmp_path, csv_of(table))
        assert not reads(proxy, bucket.url, "t/data.csv", tmp_path, csv_of(table))
    assert len(sizes) == 1
    kept = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert proxy.env["AWS_SECRET_ACCESS_KEY"].encode() not in kept


def test_wrong_credentials_get_nothing_from_it(proxy, tmp_path):
    bucket, table = Bucket(), noise(10)
    bucket.put("t.parquet", parquet(table))
    reads(proxy, bucket.url, "t/data.csv", tmp_path, csv_of(table))
    env = proxy.env | {"AWS_SECRET_ACCESS_KEY": "wrong"}
    done = run("cat", "-o", f"cache_dir={tmp_path}", bucket.url, "t/data.csv", env=env, check=False)
    assert done.returncode and not done.stdout


def test_another_endpoint_has_other_objects(proxy, tmp_path):
    """Even with the same name, size, time and ETag."""
    bucket, tables = Bucket(), [pa.table({"id": [each]}) for each in (1, 2)]
    first, second = (parquet(table, compression="none") for table in tables)
    assert len(first) == len(second)
    bucket.put("t.parquet", first)
    reads(proxy, bucket.url, "t/data.csv", tmp_path, ids_csv(1))
    with closing(Proxy()) as other:

        def with_other_bytes(request):
            reply = other.forward(request)
            return Reply(reply.status, reply.headers, reply.body.replace(first, second))

        other.rule = with_other_bytes
        assert reads(other, bucket.url, "t/data.csv", tmp_path, ids_csv(2))


def test_another_endpoint_has_other_keys(proxy, tmp_path):
    """The table is local, so only its keys file tells the two counts apart."""
    bucket = Bucket()
    bucket.put("keys", b"1\n2\n")
    (tmp_path / "t.parquet").write_bytes(parquet(pa.table({"id": [1, 2, 2, 3]})))
    (tmp_path / ".ini").write_text(
        f"[mount]\ncache_dir = .cache\n[view v]\ntable = t\nkeys = id:{bucket.url}/keys\n"
    )
    assert cat(tmp_path, "v/count.txt", "-c", tmp_path / ".ini", env=proxy.env) == b"3\n"
    with closing(Proxy()) as other:

        def with_other_bytes(request):
            reply = other.forward(request)
            return Reply(reply.status, reply.headers, reply.body.replace(b"1\n2\n", b"1\n3\n"))

        other.rule = with_other_bytes
        assert cat(tmp_path, "v/count.txt", "-c", tmp_path / ".ini", env=other.env) == b"2\n"


def test_a_link_is_kept_with_its_query(proxy, tmp_path):
    bucket, table = Bucket(), noise(10)
    bucket.client.put_object(Bucket=bucket.name, Key="t.parquet", Body=parquet(table), ACL="public-read")
    url = f"{proxy.url}/{bucket.name}/t.parquet?secret="
    found = [bool(reads(proxy, url + each, "t/data.csv", tmp_path, csv_of(table))) for each in "aab"]
    assert found == [True, False, True]


def with_short_pages(proxy, keys):
    def shorten(request):
        if request.is_listing:
            request.target += f"&max-keys={keys}"

    proxy.rule = shorten


@pytest.mark.parametrize(("page_keys", "fetched_again"), [(1000, []), (2, ["a.parquet"])])
def test_a_delta_log_is_kept_and_its_files_are_checked(page_keys, fetched_again, proxy, tmp_path):
    """The log gives a file's size but no ETag, so only a listing or a read shows a rewritten file."""
    bucket, cache = Bucket(), tmp_path / "cache"
    table = Delta(tmp_path / "lake/t", {"id": "long"})
    with_short_pages(proxy, page_keys)
    for ids in ([1, 2], [1000, 2000]):
        plain = {"compression": "none", "use_dictionary": False}
        added = table.file("data/a.parquet", pa.table({"id": ids}), **plain)
        if table.version == 0:
            table.commit(added)
            bucket.put_folder(tmp_path / "lake")
        bucket.put("t/data/a.parquet", (table.root / "data/a.parquet").read_bytes())
        reads(proxy, bucket.url, "t/data.csv", cache, ids_csv(*ids))
        again = reads(proxy, bucket.url, "t/data.csv", cache, ids_csv(*ids))
        assert [target.rpartition("/")[2] for target in again] == fetched_again


def test_a_large_iceberg_table_is_listed_and_not_fetched_again(proxy, tmp_path):
    bucket, cache = Bucket(), tmp_path / "cache"
    table = Iceberg(tmp_path / "lake/t", {"id": "long"})
    for first in (0, 33):
        table.commit(*(table.data({"id": [each]}) for each in range(first, first + 33)))
    bucket.put_folder(tmp_path / "lake")
    url, expected = f"{bucket.url}/t", ids_csv(*range(66))
    with_short_pages(proxy, 40)
    assert len(reads(proxy, url, "t/data.csv", cache, expected)) > 66
    assert not reads(proxy, url, "t/data.csv", cache, expected)
    assert len(proxy.requests) < 10
    with_short_pages(proxy, 10)  # too long a listing is given up, but that of the manifests serves
    assert len(reads(proxy, url, "t/data.csv", cache, expected)) == 66


def test_a_commit_fetches_only_its_own_files(proxy, tmp_path, mount):
    bucket, table = Bucket(), Delta(tmp_path / "lake/t", {"id": "long"})
    table.commit(*(table.file(f"data/{each}.parquet", {"id": [each]}) for each in range(3)))
    bucket.put_folder(tmp_path / "lake")
    view = mount(f"{bucket.url}/t", "-o", "refresh=0", env=proxy.env)
    assert (view / "t/data.csv").stat().st_size == len(ids_csv(*range(3)))
    table.commit(table.file("data/3.parquet", {"id": [3]}))
    for path in (table.root / "data/3.parquet", table.log(2)):
        bucket.put(f"t/{path.relative_to(table.root)}", path.read_bytes())
    proxy.requests.clear()
    assert (view / "t/data.csv").stat().st_size == len(ids_csv(*range(4)))
    fetched = {request.target.rpartition("/")[2] for request in proxy.requests if request.is_read}
    assert fetched == {"3.parquet", table.log(2).name}
