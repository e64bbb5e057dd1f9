"""LOAD DATA LOCAL lets a server ask for a client's file. No setting turns it on."""

import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import BINARY

CONTENT = b"4711\n"
LOCAL_FILES, PROTOCOL_41, SECURE_CONNECTION = 1 << 7, 1 << 9, 1 << 15
GREETING = b"\x0a5.7.0\0" + struct.pack(
    "<I9sHBHH11x13s", 1, b"s" * 8, 1 | LOCAL_FILES | PROTOCOL_41 | SECURE_CONNECTION, 45, 2, 0, b"s" * 12
)
OK = b"\0\0\0\2\0\0\0"


def ask_for_file(listener, path):
    """Lets one client log in, and answers its first statement by asking. Returns what it sends."""
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as packets:

        def exchange(number, packet):
            connection.sendall(struct.pack("<I", number << 24 | len(packet)) + packet)
            size = int.from_bytes(packets.read(4)[:3], "little")
            return packets.read(size)

        exchange(0, GREETING)
        assert exchange(2, OK).startswith(b"\x03"), "expected a statement"
        return exchange(1, b"\xfb" + bytes(path))


def sent_when_asked(path, command_for_port):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        listener.settimeout(60)
        sent = thread.submit(ask_for_file, listener, path)
        subprocess.run(command_for_port(listener.getsockname()[1]), capture_output=True, timeout=60)
        return sent.result()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "file").write_bytes(CONTENT)
    return tmp_path / "file"


def test_a_client_that_allows_it_sends_the_file(file):
    client = ["mariadb", "--no-defaults", "--host=127.0.0.1", "--local-infile", "--skip-ssl", "-e", "DO 1"]
    assert sent_when_asked(file, lambda port: [*client, f"--port={port}"]) == CONTENT


@pytest.mark.parametrize("options", ["", "local-infile = 1", "local-infile = 1\ninit-command = DO 1"])
def test_a_server_that_asks_gets_nothing(file, tmp_path, options):
    (tmp_path / "my.cnf").write_text(f"[client]\n{options}\n")
    command = [BINARY, "cat", "-o", f"option_file={tmp_path}/my.cnf"]
    assert (
        sent_when_asked(file, lambda port: [*command, f"mysql://u@127.0.0.1:{port}/db", "t/data.csv"]) == b""
    )
