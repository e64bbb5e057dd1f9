"""Each limit on a store's replies and settings, at it and just past it, under caps on memory and CPU time."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest
from limits import MIB, answer, refusal
from object_store import ACCESS_KEY, SECRET_KEY, Reply
from remote_tables import ids

FILE = ids(1)


@pytest.fixture
def url(bucket):
    bucket.put("t/a.parquet", FILE)
    return bucket.url


def page(keys, token=None):
    """A reply to ListObjectsV2."""
    facts = f"<Size>{len(FILE)}</Size><LastModified>2020-01-01T00:00:00.000Z</LastModified>"
    ending = f"<NextContinuationToken>{token}</NextContinuationToken>" if token else ""
    ending += f"<IsTruncated>{'true' if token else 'false'}</IsTruncated>"
    contents = "".join(f"<Contents><Key>{key}</Key>{facts}</Contents>" for key in keys)
    return f"<ListBucketResult>{contents}{ending}</ListBucketResult>".encode()


def list_table(proxy, body_of_page):
    """Has the proxy make up each page of t/ from its number, which is also its token."""

    def rule(request):
        query = parse_qs(urlsplit(request.target).query)
        if query.get("prefix") == ["t/"]:
            return Reply(200, body=body_of_page(int(query.get("continuation-token", [0])[0])))
        return None

    proxy.rule, proxy.refusal = rule, lambda request: None


def list_skipped_keys(proxy, key_count, page_keys):
    """All but the last have names that a table skips, so they need no objects."""

    def body(number):
        end = min((number + 1) * page_keys, key_count)
        keys = (f"t/_{i:07}" if i < key_count - 1 else "t/a.parquet" for i in range(number * page_keys, end))
        return page(keys, end < key_count and number + 1)

    list_table(proxy, body)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("at", "past", "page_keys"), [(2_000_000, 2_000_001, 50_000), (20_000, 20_002, 1)], ids=["keys", "pages"]
)
def test_length_of_a_listing(url, proxy, at, past, page_keys):
    """A first page that is remembered from an earlier request is not counted."""
    options = {"env": proxy.env, "memory_mib": 1024, "cpu_seconds": 60}
    list_skipped_keys(proxy, at, page_keys)
    assert answer(f"{url}/t", "a/data.csv", **options) == "id\n1\n"
    list_skipped_keys(proxy, past, page_keys)
    assert "limit of 2000000 keys or 20000 pages" in refusal(f"{url}/t", "a/data.csv", **options)


def test_size_of_a_page(url, proxy):
    list_table(proxy, lambda _: page(["t/a.parquet"]).ljust(8 * MIB))
    assert answer(f"{url}/t", "a/data.csv", env=proxy.env) == "id\n1\n"
    list_table(proxy, lambda _: page(["t/a.parquet"]).ljust(8 * MIB + 1))
    assert "larger than 8 MiB" in refusal(f"{url}/t", "a/data.csv", env=proxy.env)


def test_length_of_a_key(url, proxy):
    list_table(proxy, lambda _: page(["t/".ljust(2048, "_"), "t/a.parquet"]))
    assert answer(f"{url}/t", "a/data.csv", env=proxy.env) == "id\n1\n"
    list_table(proxy, lambda _: page(["t/".ljust(2049, "_"), "t/a.parquet"]))
    assert "a key is too long" in refusal(f"{url}/t", "a/data.csv", env=proxy.env)


@pytest.mark.parametrize(
    ("variable", "at", "past", "cause"),
    [
        ("AWS_SESSION_TOKEN", "x" * 8191, "x" * 8192, "token"),
        ("AWS_MAX_ATTEMPTS", "100", "101", "from 1 to 100"),
    ],
    ids=["token", "attempts"],
)
def test_variables(url, proxy, variable, at, past, cause):
    assert answer(url, "t/data.csv", env=proxy.env | {variable: at}) == "id\n1\n"
    assert cause in refusal(url, "t/data.csv", env=proxy.env | {variable: past})


def with_config(proxy, path, text):
    path.write_text(text)
    return proxy.env | {"AWS_CONFIG_FILE": str(path), "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


def test_size_of_a_shared_file(url, proxy, tmp_path):
    def of_size(size):
        text = f"[default]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
        return with_config(proxy, tmp_path / "config", f"{text}#".ljust(size, "x"))

    assert answer(url, "t/data.csv", env=of_size(4 * MIB)) == "id\n1\n"
    assert "larger than 4 MiB" in refusal(url, "t/data.csv", env=of_size(4 * MIB + 1))


def with_process(proxy, folder, size=0, seconds=0):
    keys = {"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY}
    (folder / "keys").write_text(json.dumps(keys).ljust(size))
    command = f"sleep {seconds}; cat {folder}/keys"
    return with_config(proxy, folder / "config", f"[default]\ncredential_process = {command}\n")


def test_output_of_a_credential_process(url, proxy, tmp_path):
    assert answer(url, "t/data.csv", env=with_process(proxy, tmp_path, 65536)) == "id\n1\n"
    assert "more than 65536 bytes" in refusal(url, "t/data.csv", env=with_process(proxy, tmp_path, 65537))


@pytest.mark.heavy
def test_time_of_a_credential_process(url, proxy, tmp_path):
    assert answer(url, "t/data.csv", env=with_process(proxy, tmp_path, seconds=50)) == "id\n1\n"
    assert "60 seconds" in refusal(url, "t/data.csv", env=with_process(proxy, tmp_path, seconds=70))


def test_length_of_a_web_url(proxy):
    proxy.rule = lambda request: Reply(200, {"etag": '"1"'}, FILE)
    path = "/folder" * 280 + "/t.parquet"
    at, past = (f"{proxy.url}/".ljust(size - len(path), "x") + path for size in (2048, 2049))
    assert answer(at, "t/data.csv", env=proxy.env) == "id\n1\n"
    assert "longer than 2048 bytes" in refusal(past, "t/data.csv", env=proxy.env)
