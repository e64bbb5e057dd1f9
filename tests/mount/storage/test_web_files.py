"""Single files at https:// addresses."""

import base64
import errno
from pathlib import Path
from urllib.parse import urljoin

import pytest
from harness import cat, run
from object_store import Reply, write_certificate
from remote_tables import csv_of, failure, ids, ids_csv, noise, parquet

TABLE = noise(5_000)
BASIC = "Basic " + base64.b64encode(b"me:hunter2").decode()


@pytest.fixture
def start_site(start_proxy, tmp_path):
    certificate = write_certificate(tmp_path / "site.pem")

    def start():
        site = start_proxy(certificate=certificate)
        site.env["AWS_CA_BUNDLE"] = str(certificate)
        return site

    return start


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def url(site, bucket):
    bucket.put("t.parquet", parquet(TABLE))
    return f"{site.url}/{bucket.name}/t.parquet"


def edit_replies(site, edit):
    def rule(request):
        request.headers.pop("if-match", None)
        reply = site.forward(request)
        edit(reply.headers)
        return reply

    site.rule = rule


def test_a_file_is_a_table_and_gets_no_aws_credentials(site, url):
    assert cat(url, "t/data.csv", env=site.env) == csv_of(TABLE)
    assert {request.target for request in site.requests} == {url.removeprefix(site.url)}
    assert len(site.requests) <= 3 and not any(
        "authorization" in request.headers for request in site.requests
    )


def test_a_password_and_a_query_are_sent_but_never_shown(site, url, mount):
    view = mount(url.replace("://", "://me:hunter2@") + "?signature=hunter3", env=site.env)
    reports = "".join(view.text(f"t/id=1/{name}") for name in ("README.txt", "layout.txt", "explain.txt"))
    assert all(
        r.target.endswith("?signature=hunter3") and r.headers["authorization"] == BASIC for r in site.requests
    )
    other = mount(url + "?signature=hunter3", env=site.env)
    site.rule = lambda request: Reply(404 if request.is_read else 400)
    assert "hunter" not in reports + other.failure("t/data.csv")[1] + Path("/proc/self/mounts").read_text()
    assert "hunter" not in failure(url + "?signature=hunter3", "t/data.csv", site.env)


def test_files_may_differ_only_in_their_query(site, bucket, mount, tmp_path):
    def by_query(request):
        request.target = f"/{bucket.name}/{request.target.partition('?id=')[2]}"

    for number in (1, 2):
        bucket.put(str(number), ids(number))
    site.rule = by_query
    (tmp_path / "ini").write_text(
        "".join(f"[table t{n}]\npath = {site.url}/download?id={n}\n" for n in (1, 2))
    )
    view = mount(tmp_path, "-c", tmp_path / "ini", env=site.env)
    assert (view.read("t1/data.csv"), view.read("t2/data.csv")) == (ids_csv(1), ids_csv(2))


def serve_only(site, bucket, files):
    """Serves each content at exactly its path and query."""
    for number, content in enumerate(files.values()):
        bucket.put(str(number), content)

    def rule(request):
        if request.target not in files:
            return Reply(404)
        request.target = f"/{bucket.name}/{list(files).index(request.target)}"

    site.rule = rule


@pytest.mark.parametrize("query", ["", "?id=1"])
def test_a_final_slash_belongs_to_the_address(site, bucket, query):
    """RFC 3986, 6.2.3: /t/ and /t are different resources."""
    serve_only(site, bucket, {f"/t/{query}": ids(1), "/t": ids(2)})
    assert cat(f"{site.url}/t/{query}", "t/data.csv", env=site.env) == ids_csv(1)


@pytest.mark.parametrize("targets", [("/t", "/t/2026"), ("/t?id=1", "/t/?id=2")])
def test_an_address_is_no_directory(site, bucket, mount, tmp_path, targets):
    serve_only(site, bucket, {target: ids(n) for n, target in enumerate(targets)})
    sections = (f"[table t{n}]\npath = {site.url}{target}\n" for n, target in enumerate(targets))
    (tmp_path / "ini").write_text("".join(sections))
    view = mount(tmp_path, "-c", tmp_path / "ini", env=site.env)
    assert (view.read("t0/data.csv"), view.read("t1/data.csv")) == (ids_csv(0), ids_csv(1))


@pytest.mark.parametrize(
    "section",
    [
        "[view v]\ntable = t\nkeys = id:{}/words",
        "[view v]\ntable = t\ncopybook = {}/words",
        "[table t]\nrequire = {}/missing",
        "[table i]\npath = .\nmetadata = {}/words",
    ],
    ids=["keys", "copybook", "require", "metadata"],
)
def test_no_setting_shows_the_secrets_of_an_address(site, bucket, tmp_path, section):
    serve_only(site, bucket, {"/words?signature=hunter3": b"no number\n"})
    (tmp_path / "t.parquet").write_bytes(ids(1))
    (tmp_path / "ini").write_text(
        section.format(site.url.replace("://", "://me:hunter2@")) + "?signature=hunter3"
    )
    done = run("check", "-c", tmp_path / "ini", tmp_path, env=site.env, check=False)
    assert done.returncode == 1 and b"127.0.0.1" in done.stderr and b"hunter" not in done.stderr
    assert all(request.headers["authorization"] == BASIC for request in site.requests)


@pytest.mark.parametrize("target", ["/a/t.parquet", "/a/t?key=b/c", "/a/t/", "/?id=1"])
def test_a_marker_is_a_relative_reference(site, bucket, tmp_path, target):
    """RFC 3986, 5.2: it keeps the user and password, but not the query."""
    address = site.url.replace("://", "://me:hunter2@") + target
    (tmp_path / "ini").write_text(f"[table t]\npath = {address}\nrequire = _SUCCESS\n")
    command = "cat", "-c", tmp_path / "ini", tmp_path, "t/data.csv"
    serve_only(site, bucket, {target: ids(1)})
    assert b"its marker _SUCCESS is missing" in run(*command, env=site.env, check=False).stderr
    serve_only(site, bucket, {target: ids(1), urljoin(target, "_SUCCESS"): b"done"})
    assert run(*command, env=site.env).stdout == ids_csv(1)
    assert all(request.headers["authorization"] == BASIC for request in site.requests)


def test_other_schemes_are_refused(proxy, tmp_path):
    """libcurl speaks many more protocols."""
    (tmp_path / "t.parquet").write_bytes(ids(1))
    for address in (f"file://{tmp_path}", proxy.url.replace("http", "gs")):
        assert "s3:// or https://" in failure(f"{address}/t.parquet", "t/data.csv", proxy.env)


def test_a_redirect_is_followed_without_the_secrets(site, url, start_site, start_proxy):
    front, plain = start_site(), start_proxy()
    front.rule = lambda request: Reply(302, {"location": url, "etag": '"of the redirect"'}, b"moved")
    secret = front.url.replace("://", "://me:hunter2@") + "/t.parquet?signature=hunter3"
    assert cat(secret, "t/data.csv", env=site.env) == csv_of(TABLE)
    assert not any(
        "authorization" in r.headers or "hunter" in f"{r.headers}{r.target}" for r in site.requests
    )
    front.rule = lambda request: Reply(302, {"location": url.replace(site.url, plain.url)})
    assert "not https" in failure(secret, "t/data.csv", site.env) and not plain.requests


@pytest.mark.parametrize("header", ["etag", "last-modified"])
def test_a_weak_etag_or_a_time_tells_versions_apart(site, url, mount, header):
    def keep_one(headers):
        del headers["etag"], headers["last-modified"]
        headers[header] = f'W/"{day}"' if header == "etag" else f"Mon, 0{day} Jun 2026 00:00:00 GMT"

    day = 1
    edit_replies(site, keep_one)
    assert cat(url, "t/data.csv", env=site.env) == csv_of(TABLE)
    with open(mount(url, env=site.env) / "t/stream.csv", "rb", buffering=0) as stream:
        day = 8
        with pytest.raises(OSError) as caught:
            stream.readall()
    assert caught.value.errno == errno.ESTALE


def test_a_server_must_give_ranges_and_versions(site, url):
    edit_replies(site, lambda headers: (headers.pop("etag"), headers.pop("last-modified")))
    assert "names no version" in failure(url, "t/data.csv", site.env)
    site.rule = lambda request: request.headers.pop("range") and None
    assert "range requests" in failure(url, "t/data.csv", site.env)
