"""SOURCE may be a URL in every command, and its secrets show nowhere."""

import errno
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from harness import run
from numbered import numbered_csv, write_numbered

DIRECT = {"no_proxy": "*"}
SECRET = "hunter2"


class Handler(BaseHTTPRequestHandler):
    """Serves ranges of the server's `content`, and refuses while that is None."""

    def do_GET(self):
        content = self.server.content
        if content is None:
            return self.send_error(403)
        first, last = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers["Range"]).groups()
        start = int(first) if first else max(len(content) - int(last), 0)
        body = content[start : int(last) + 1 if first and last else None]
        self.send_response(206)
        self.send_header("ETag", '"1"')
        self.send_header("Content-Range", f"bytes {start}-{start + len(body) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    write_numbered(tmp_path / "t.parquet", 5)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content = (tmp_path / "t.parquet").read_bytes()
        server.shown = f"http://127.0.0.1:{server.server_port}/t.parquet"
        server.url = f"{server.shown}?signature={SECRET}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_commands(server):
    assert run("cat", server.url, env=DIRECT).stdout == numbered_csv(range(5))
    assert run("ls", server.url, env=DIRECT).stdout == b"t\n"
    assert run("check", server.url, env=DIRECT).stdout == b"table t: ok, 5 rows in 1 file\n"
    assert SECRET not in run("explain", server.url, "t/k=1", env=DIRECT).stdout.decode()
    server.content = None
    for command, *rest in (["cat"], ["ls", "t"], ["check"], ["explain", "t"], ["index", "t", "k"]):
        done = run(command, server.url, *rest, env=DIRECT, check=False)
        assert done.returncode == 1 and done.stderr and SECRET.encode() not in done.stderr + done.stdout


def test_a_mount(server, mount):
    view = mount(server.url, "-o", "refresh=0", env=DIRECT, stderr=subprocess.PIPE, text=True)
    assert view.read("t/data.csv") == numbered_csv(range(5))
    assert f"{server.shown} {view.root} fuse.sievefs " in Path("/proc/mounts").read_text()
    server.content = None
    errnum, line = view.failure("t/k=1/data.csv")
    assert errnum in (errno.EACCES, errno.EIO) and "403" in line
    view.close()
    assert SECRET not in line + view.daemon.stderr.read()
