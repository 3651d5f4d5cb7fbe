"""A threaded HTTP server for stand-ins, on loopback or a unix socket."""

import json
import socket
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


class RefusedError(Exception):
    """Raised by an answer, with a status and a message."""


class Request(BaseHTTPRequestHandler):
    """Has `command`, `route`, `query`, `headers` and `body`. In a header's name, _ stands for -."""

    protocol_version = "HTTP/1.1"

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self._answer
        raise AttributeError(name)

    def reply(self, status, body=b"", **headers):
        if not isinstance(body, bytes):
            body, headers["Content_Type"] = json.dumps(body).encode(), "application/json"
        self.begin(status, Content_Length=len(body), **headers)
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def begin(self, status, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def _answer(self):
        url = urlsplit(self.path)
        self.route, self.query = unquote(url.path), dict(parse_qsl(url.query))
        self.body = self._read_body()
        try:
            self.server.answer(self)
        except RefusedError as refusal:
            self.reply(refusal.args[0], {"message": refusal.args[1]})

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)


class _UnixServer(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64


def serve(answer, port=0, socket_path=None, tls=None):
    """Passes each Request to `answer`, until `stop`. `tls` is an SSLContext."""
    if socket_path:
        server = _UnixServer(str(socket_path), Request)
    else:
        server = ThreadingHTTPServer(("127.0.0.1", port), Request)
    server.answer = answer
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server


def stop(server):
    server.shutdown()
    server.server_close()


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return sorted(ports)
