"""A loopback proxy that plays the internet.

Clients reach it through `HTTPS_PROXY` and trust it through `SSL_CERT_FILE`, so the product runs
with its real addresses and no test switch, in this process or another. It forwards nothing.
"""

import contextlib
import fnmatch
import json
import socket
import ssl
import tempfile
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import trustme


class Exchange(BaseHTTPRequestHandler):
    """One request (`command`, `host`, `route`, `query`, `headers`, `body`) and ways to answer."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def json(self):
        return json.loads(self.body)

    def respond(self, body=b"", status=200, headers=None):
        """Answer with bytes, text, or anything else as JSON."""
        if not isinstance(body, bytes):
            body = (body if isinstance(body, str) else json.dumps(body)).encode()
        self._head(status, {"Content-Length": len(body), **(headers or {})})
        self.wfile.write(body)

    def begin_stream(self, content_type="text/event-stream", status=200):
        self._head(status, {"Content-Type": content_type, "Transfer-Encoding": "chunked"})

    def send_chunk(self, data):
        """Raises `OSError` once the client has gone."""
        data = data.encode() if isinstance(data, str) else data
        self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def end_stream(self):
        self.send_chunk(b"")

    def cut(self):
        """Drop the connection without a goodbye."""
        self.close_connection = True
        _drop(self.connection)

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        time.sleep(self.server.connect_delay)
        context = self.server.certificate(self.path.rsplit(":", 1)[0])
        self.request = context.wrap_socket(self.connection, server_side=True)
        self.server.connections.append(self.request)
        self.setup()
        self.close_connection = False

    def _dispatch(self):
        address = urlsplit(self.path)
        self.host = urlsplit("//" + self.headers["Host"]).hostname
        self.route, self.query = address.path, dict(parse_qsl(address.query))
        self.body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
        if len(self.body) < length:
            raise ConnectionResetError
        self.server.requests.append((self.host, self.route, dict(self.headers)))
        for pattern, serve in list(self.server.hosts.items()):
            if fnmatch.fnmatch(self.host, pattern):
                return serve(self)
        self.server.faults.append(f"nothing serves {self.host}{self.route}")
        return self.respond({"message": "no such host"}, 502)

    do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = _dispatch

    def _head(self, status, headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def finish(self):
        super().finish()
        self.connection.close()

    def log_message(self, *_):
        pass


class Internet(ThreadingHTTPServer):
    """Put a service on it with `internet.hosts["api.x.ai"] = function_of_an_exchange`."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.hosts, self.requests, self.connections = {}, [], []
        self.faults = []  # requests to unknown hosts, and crashes of a stand-in
        self.connect_delay = 0.0
        self._authority, self._contexts, self._lock = trustme.CA(), {}, threading.Lock()
        self._folder = tempfile.TemporaryDirectory(prefix="stack-")
        self._bundle = Path(self._folder.name, "ca.pem")
        self._authority.cert_pem.write_to_path(self._bundle)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @property
    def environment(self):
        """What a process needs to find this internet, and to find no other."""
        proxy, bundle = f"http://127.0.0.1:{self.server_port}", str(self._bundle)
        return {
            **dict.fromkeys(["HTTPS_PROXY", "HTTP_PROXY", "DDGS_PROXY"], proxy),
            **dict.fromkeys(["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE"], bundle),
            "NO_PROXY": "127.0.0.1,localhost",
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def certificate(self, host):
        with self._lock:
            if host not in self._contexts:
                self._contexts[host] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                self._authority.issue_cert(host).configure_cert(self._contexts[host])
            return self._contexts[host]

    def drop_connections(self):
        """Close every kept-alive connection, as servers do while a container is frozen."""
        while self.connections:
            _drop(self.connections.pop())

    def reset(self):
        self.hosts, self.requests, self.faults, self.connect_delay = {}, [], [], 0.0

    def close(self):
        self.shutdown()
        self.drop_connections()
        self.server_close()
        self._folder.cleanup()

    def finish_request(self, request, client_address):
        try:
            super().finish_request(request, client_address)
        except OSError:
            pass  # the client has gone
        except Exception:
            self.faults.append(traceback.format_exc())


def _drop(connection):
    with contextlib.suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)
