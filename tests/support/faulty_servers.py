"""Servers that fail at a chosen step: an S3 request, or a packet of the MySQL protocol."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import replace

from object_store import HANG_UP, Proxy, s3_error


class Countdown:
    def __init__(self):
        self.lock, self.steps_left, self.has_struck, self.is_lasting = threading.Lock(), 0, False, False

    def arm(self, nth):
        """The nth step from now fails (0 is none). Returns whether the previous fault struck."""
        with self.lock:
            struck, self.steps_left, self.has_struck = self.has_struck, nth, False
            return struck

    def is_due(self):
        with self.lock:
            self.steps_left -= 1
            self.has_struck |= self.steps_left == 0
            return self.steps_left == 0 or (self.has_struck and self.is_lasting)


class FaultyStore(Proxy):
    """`way` is "refuse", "hang up" or "cut". The buckets must not change, since replies are kept."""

    def __init__(self):
        super().__init__()
        self.countdown, self.way, self.replies, self.rule = Countdown(), None, {}, self.answer

    def refusal(self, request):
        """Checking signatures would take most of the time."""
        self.requests.clear()

    def answer(self, request):
        key = request.target, request.headers.get("range"), request.headers.get("if-match")
        reply = self.replies.get(key) or self.replies.setdefault(key, self.forward(request))
        if not self.countdown.is_due():
            return reply
        cut = replace(reply, cut_at=len(reply.body) // 2)
        return {"refuse": s3_error(500, "InternalError"), "hang up": HANG_UP, "cut": cut}[self.way]


def read_packet(source):
    """Its header starts with three bytes of length. Gives nothing once the connection has ended."""
    header = source.recv(4, socket.MSG_WAITALL)
    length = int.from_bytes(header[:3], "little")
    return header + (source.recv(length, socket.MSG_WAITALL) if length else b"")


class PacketHandler(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            socket.create_connection(("127.0.0.1", self.server.database_port)) as database,
            suppress(OSError),
        ):
            other = {self.request: database, database: self.request}
            for end in other:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while packet := read_packet(source := select.select(list(other), [], [])[0][0]):
                if self.server.countdown.is_due():
                    other[source].sendall(packet[: len(packet) // 2] if self.server.way == "cut" else b"")
                    return
                other[source].sendall(packet)


class FaultyRelay(socketserver.ThreadingTCPServer):
    """Stands before a database. `way` is "hang up", before a packet, or "cut", in its middle."""

    daemon_threads = True

    def __init__(self, database_port):
        super().__init__(("127.0.0.1", 0), PacketHandler)
        self.database_port, self.countdown, self.way = database_port, Countdown(), None
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
