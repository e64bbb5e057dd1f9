"""Credentials, regions, addressing and TLS, and that no secret gets out."""

import datetime
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import cat
from object_store import ACCESS_KEY, SECRET_KEY, Reply, s3_error, write_certificate
from remote_tables import failure, ids, ids_csv
from waiting import wait_until

NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}


@pytest.fixture
def source(bucket):
    bucket.put("t.parquet", ids(1))
    return bucket.url


def read(source, env):
    assert cat(source, "t/data.csv", env=env) == ids_csv(1)


def with_files(proxy, folder, config="", credentials=""):
    (folder / "config").write_text(config)
    (folder / "credentials").write_text(credentials)
    files = {"AWS_CONFIG_FILE": f"{folder}/config", "AWS_SHARED_CREDENTIALS_FILE": f"{folder}/credentials"}
    return {**proxy.env, **NO_KEYS, **files}


def test_the_environment_signs_requests(source, proxy):
    read(source, {**proxy.env, "AWS_REGION": "eu-west-3", "AWS_SESSION_TOKEN": "to/ken+=" * 200})
    seen = {(r.access_key, r.region, r.headers["x-amz-security-token"]) for r in proxy.requests}
    assert seen == {(ACCESS_KEY, "eu-west-3", "to/ken+=" * 200)}
    assert "SignatureDoesNotMatch" in failure(
        source, "t/data.csv", {**proxy.env, "AWS_SECRET_ACCESS_KEY": "x"}
    )


def test_without_credentials_requests_are_anonymous(source, proxy):
    read(source, {**proxy.env, **NO_KEYS})
    assert not any("authorization" in request.headers for request in proxy.requests)
    proxy.rule = lambda request: s3_error(403, "AccessDenied")
    assert "no AWS credentials" in failure(source, "t/data.csv", {**proxy.env, **NO_KEYS})


def test_a_profile_gives_keys_region_and_addressing(source, proxy, tmp_path):
    config = "[default]\nregion = wrong\n[profile lake]\nregion = auto\ns3 =\n  addressing_style = virtual\n"
    keys = f"[lake]\naws_access_key_id = {ACCESS_KEY}\naws_secret_access_key = {SECRET_KEY}\n"
    host = f"localhost:{proxy.server_port}"  # libcurl itself resolves every name below it to loopback
    env = with_files(proxy, tmp_path, config, keys) | {
        "AWS_PROFILE": "lake",
        "AWS_ENDPOINT_URL": f"http://{host}",
    }
    read(source, env)
    seen = {(r.access_key, r.region, r.headers["host"]) for r in proxy.requests}
    assert seen == {(ACCESS_KEY, "auto", f"{source.removeprefix('s3://')}.{host}")}
    assert '"pond"' in failure(source, "t/data.csv", env | {"AWS_PROFILE": "pond"})


def test_refused_keys_are_looked_up_again(source, proxy, mount, tmp_path):
    keys = "[default]\naws_access_key_id = {}\naws_secret_access_key = {}\n"
    view = mount(source, env=with_files(proxy, tmp_path, credentials=keys.format(ACCESS_KEY, SECRET_KEY)))
    assert (view / "t").is_dir()
    (tmp_path / "credentials").write_text(keys.format("ROTATED", "other"))
    proxy.secret_keys = {"ROTATED": "other"}
    assert view.read("t/data.csv") == ids_csv(1)


def test_a_credential_process_runs_again_before_its_keys_expire(source, proxy, mount, tmp_path):
    def issue(key, seconds):
        proxy.secret_keys[key] = "secret"
        expiry = datetime.datetime.now(datetime.timezone(datetime.timedelta(hours=-5))) + datetime.timedelta(
            0, seconds
        )
        answer = {
            "Version": 1,
            "AccessKeyId": key,
            "SecretAccessKey": "secret",
            "Expiration": expiry.isoformat(),
        }
        (tmp_path / "my keys.json").write_text(json.dumps(answer))
        return expiry.timestamp()

    config = f'[default]\ncredential_process = echo >> {tmp_path}/runs; cat "{tmp_path}/my keys.json"\n'
    expiry = issue("FIRST", 6)
    view = mount(source, "-o", "refresh=0", env=with_files(proxy, tmp_path, config))
    assert view.read("t/data.csv") == ids_csv(1) and proxy.requests[0].access_key == "FIRST"
    issue("SECOND", 3600)
    time.sleep(max(0, expiry - 1.9 - time.time()))
    for _ in range(2):
        assert view.read("t/data.csv") == ids_csv(1) and proxy.requests[-1].access_key == "SECOND"
        runs = (tmp_path / "runs").read_text()
    assert len(runs) <= 3 < len(proxy.requests)


def test_a_reload_counts_while_a_credential_process_runs(source, proxy, start_proxy, mount, tmp_path):
    def reload(config, name):
        (tmp_path / "config").write_text(f"[default]\n{config}")
        (tmp_path / "ini").write_text(f"[table {name}]\npath = {source}/t.parquet\n")
        view.daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: name in os.listdir(view.root), "the configuration is reloaded")

    keys = json.dumps({"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY})
    (tmp_path / "empty").mkdir()
    (tmp_path / "ini").touch()
    os.mkfifo(tmp_path / "keys")
    env = with_files(proxy, tmp_path, f"[default]\nendpoint_url = {proxy.url}\n") | {"AWS_ENDPOINT_URL": ""}
    view, other = mount(tmp_path / "empty", "-c", tmp_path / "ini", env=env), start_proxy()
    reload(f"endpoint_url = {proxy.url}\ncredential_process = cat {tmp_path}/keys\n", "old")
    with ThreadPoolExecutor() as pool:
        pool.submit(os.path.exists, view / "old/data.csv")
        with open(tmp_path / "keys", "w") as pipe:
            reload(f"endpoint_url = {other.url}\n", "new")
            pipe.write(keys)
    assert view.read("new/data.csv") == ids_csv(1) and other.requests


def test_only_a_reload_that_succeeds_changes_the_endpoint(source, proxy, start_proxy, mount, tmp_path):
    """It succeeds although the old endpoint has lost the bucket."""

    def reload(text, outcome):
        (tmp_path / "ini").write_text(text)
        view.daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: outcome in (tmp_path / "log").read_text(), "the reload ends")

    (tmp_path / "ini").touch()
    env = with_files(proxy, tmp_path, f"[default]\nendpoint_url = {proxy.url}\n") | {"AWS_ENDPOINT_URL": ""}
    with open(tmp_path / "log", "wb") as log:
        view = mount(source, "-c", tmp_path / "ini", "-o", "refresh=0", env=env, stderr=log)
    other = start_proxy()
    (tmp_path / "config").write_text(f"[default]\nendpoint_url = {other.url}\n")
    reload("[mount]\ncache_dir = ini/cache\n", "the old settings stay")
    assert view.read("t/data.csv") == ids_csv(1) and not other.requests
    proxy.rule = lambda request: s3_error(404, "NoSuchBucket")
    reload("", "reloaded")
    assert view.read("t/data.csv") == ids_csv(1) and other.requests


@pytest.mark.parametrize(
    "command, cause",
    [
        ("echo hunter2; echo hunter2 >&2; exit 3", "status 3"),
        ("echo hunter2", "not a JSON object"),
        ("""echo '{"Version": 1, "AccessKeyId": "hunter2"}'""", "lack their secret"),
        ("yes hunter2", "more than 65536 bytes"),
    ],
)
def test_a_failed_credential_process_shows_nothing_of_itself(source, proxy, tmp_path, command, cause):
    message = failure(
        source, "t/data.csv", with_files(proxy, tmp_path, f"[default]\ncredential_process = {command}")
    )
    assert cause in message and "hunter2" not in message and not proxy.requests


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(301, {"x-amz-bucket-region": "ap-south-1"}),
        s3_error(400, "AuthorizationHeaderMalformed", "<Region>ap-south-1</Region>"),
    ],
    ids=["redirect", "complaint"],
)
def test_a_buckets_own_region_is_learnt_once(source, proxy, refusal):
    proxy.rule = lambda request: None if request.region == "ap-south-1" else refusal
    read(source, proxy.env)
    assert [request.region for request in proxy.requests].count("us-east-1") == 1


def test_credentials_follow_no_redirect(source, proxy, start_proxy):
    other = start_proxy()
    proxy.rule = lambda request: Reply(307, {"location": other.url + request.target})
    assert "307" in failure(source, "t/data.csv", proxy.env)
    assert not other.requests


def test_tls_is_verified(source, start_proxy, tmp_path):
    certificate = write_certificate(tmp_path / "right.pem")
    proxy = start_proxy(certificate=certificate)
    assert "certificate" in failure(source, "t/data.csv", proxy.env)
    misnamed = start_proxy(certificate=write_certificate(tmp_path / "other.pem", "127.0.0.2"))
    assert "certificate" in failure(
        source, "t/data.csv", misnamed.env | {"AWS_CA_BUNDLE": f"{tmp_path}/other.pem"}
    )
    assert not proxy.requests and not misnamed.requests
    read(source, proxy.env | {"AWS_CA_BUNDLE": str(certificate)})


def test_no_secret_is_shown(source, proxy, mount, tmp_path):
    env = proxy.env | {"AWS_SESSION_TOKEN": "hunter2"}
    with open(tmp_path / "log", "wb") as log:
        view = mount(source, env=env, stderr=log)
    proxy.rule = lambda r: (
        s3_error(400, "InvalidToken", f"<Message>{r.headers}</Message>") if r.is_read else None
    )
    line = view.failure("t/data.csv")[1]
    shown = line + (tmp_path / "log").read_text() + Path("/proc/self/mounts").read_text()
    shown += failure(f"s3://{ACCESS_KEY}:{SECRET_KEY}@lake/t", "t/data.csv", env)
    assert "400 InvalidToken" in line
    assert not any(secret in shown for secret in ("hunter2", "secret+key", ACCESS_KEY))
