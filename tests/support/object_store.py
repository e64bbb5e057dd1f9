"""An S3 server for tests: moto's, behind a proxy that checks signatures, counts and misbehaves.

Both listen on loopback, and `Proxy.env` leaves a client no other endpoint and no other credentials.
"""

import datetime
import http.client
import ipaddress
import itertools
import logging
import os
import re
import select
import socket
import ssl
import sys
import threading
import time
import weakref
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import boto3
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from moto.server import ThreadedMotoServer

ACCESS_KEY, SECRET_KEY = "AKIATESTKEY", "very/secret+key"
AUTHORIZATION = re.compile(
    r"Credential=(.+?)/\d+/(.+?)/s3/aws4_request, ?SignedHeaders=(.+?), ?Signature=(\w+)"
)
BUCKET_NUMBERS = itertools.count()


@cache
def moto():
    """Its port, and a client."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    port = server.get_host_and_port()[1]
    keys = {"aws_access_key_id": ACCESS_KEY, "aws_secret_access_key": SECRET_KEY}
    return port, boto3.client("s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys)


class Bucket:
    def __init__(self):
        self.name, self.client = f"lake-{next(BUCKET_NUMBERS)}", moto()[1]
        self.url = f"s3://{self.name}"
        self.client.create_bucket(Bucket=self.name)

    def put(self, key, data):
        self.client.put_object(Bucket=self.name, Key=key, Body=data)

    def put_folder(self, folder, prefix=""):
        for path in folder.rglob("*"):
            if path.is_file():
                self.put(f"{prefix}{path.relative_to(folder)}", path.read_bytes())

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)


def client_environment(endpoint):
    """An empty variable counts as unset."""
    return {
        **{name: "" for name in os.environ if name.startswith("AWS_")},
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "*",
    }


def write_certificate(path, address="127.0.0.1"):
    """Writes a self-signed certificate, followed by its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    return path


@dataclass
class Request:
    target: str
    headers: dict  # names in lower case
    port: int  # the client's, which tells connections apart
    started: float = field(default_factory=time.monotonic)
    ended: float = float("inf")
    sent_bytes: int = 0
    access_key: str = ""  # and the region, if it is signed
    region: str = ""
    is_dropped: bool = False  # by the client, while the proxy stalled

    @property
    def is_listing(self):
        return "list-type=2" in self.target

    @property
    def is_read(self):
        """As opposed to a listing, or to the one byte that tells an object's size."""
        return self.headers.get("range", "bytes=0-0") != "bytes=0-0"


@dataclass
class Reply:
    status: int
    headers: dict = field(default_factory=dict)  # names in lower case
    body: bytes = b""
    cut_at: int | None = None  # the connection closes after this much of the body


STALL, HANG_UP = Reply(0), Reply(1)


def s3_error(status, code, more="", **headers):
    return Reply(status, headers, f"<Error><Code>{code}</Code>{more}</Error>".encode())


def botocore_signature(request, secret_key, signed_headers):
    """From the decoded path and query, as a server sees them, so that the escaping is checked too."""
    parts = urlsplit(request.target)
    signed = AWSRequest(
        "GET",
        f"http://{request.headers['host']}{quote(unquote(parts.path), safe='/~')}",
        {name: request.headers[name] for name in signed_headers},
        params=dict(parse_qsl(parts.query, keep_blank_values=True)),
    )
    signed.context["timestamp"] = request.headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(request.access_key, secret_key), "s3", request.region)
    return signer.signature(signer.string_to_sign(signed, signer.canonical_request(signed)), signed)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.client_address[1])
        self.server.requests.append(request)
        time.sleep(self.server.delay_seconds)
        reply = self.server.refusal(request) or self.server.rule(request) or self.server.forward(request)
        if reply is STALL:
            request.is_dropped = bool(select.select([self.connection], [], [], 300)[0])
        request.ended, request.sent_bytes = time.monotonic(), len(reply.body[: reply.cut_at])
        self.close_connection = reply is STALL or reply is HANG_UP or reply.cut_at is not None
        if reply is not STALL and reply is not HANG_UP:
            self.send_response_only(reply.status)
            for name, value in {**reply.headers, "content-length": len(reply.body)}.items():
                self.send_header(name, value)
            with suppress(OSError):
                self.end_headers()
                self.wfile.write(reply.body[: reply.cut_at])


class Proxy(ThreadingHTTPServer):
    """`rule` may answer a request in moto's place, perhaps after calling `forward`."""

    request_queue_size = 128

    def __init__(self, certificate=None, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.connections = weakref.WeakSet()
        self.requests, self.delay_seconds, self.rule = [], 0, lambda request: None
        self.secret_keys = {ACCESS_KEY: SECRET_KEY}
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.env = client_environment(self.url)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        """A client that gives up resets its connection, which is no news."""
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)

    def kill(self):
        """Does to its clients what the death of a server does: connections end, and new ones are refused."""
        self.close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def refusal(self, request):
        """As S3, which wants every x-amz header signed, and the hash of the body among them."""
        found = AUTHORIZATION.search(request.headers.get("authorization", ""))
        if not found:
            return None
        request.access_key, request.region, names = found[1], found[2], found[3].split(";")
        if request.access_key not in self.secret_keys:
            return s3_error(403, "InvalidAccessKeyId")
        required = {
            "host",
            "x-amz-content-sha256",
            *(name for name in request.headers if name.startswith("x-amz")),
        }
        if required <= set(names) and found[4] == botocore_signature(
            request, self.secret_keys[found[1]], names
        ):
            return None
        return s3_error(403, "SignatureDoesNotMatch")

    def forward(self, request):
        bucket = re.match(r"(.+)\.localhost:", request.headers["host"])
        headers = {name: request.headers[name] for name in ("range", "if-match") if name in request.headers}
        headers["authorization"] = (
            f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/20260101/us-east-1/s3/aws4_request"
        )
        with closing(http.client.HTTPConnection("127.0.0.1", moto()[0])) as connection:
            connection.request("GET", (f"/{bucket[1]}" if bucket else "") + request.target, headers=headers)
            answer = connection.getresponse()
            kept = {name: answer.headers[name] for name in ("etag", "last-modified", "content-range")}
            return Reply(answer.status, {name: value for name, value in kept.items() if value}, answer.read())

    def sent_bytes(self):
        return sum(request.sent_bytes for request in self.requests)

    def round_trips(self):
        """The longest chain of requests in which each starts after the one before has ended."""
        count = last_end = 0
        for request in sorted(self.requests, key=lambda request: request.ended):
            if request.started >= last_end:
                count, last_end = count + 1, request.ended
        return count
