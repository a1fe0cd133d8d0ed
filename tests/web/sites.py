"""Made-up public sites: a stub resolver, and a dialler that only ever reaches loopback."""

import socket
from ipaddress import ip_address

PUBLIC = "93.184.215.14"  # only a label: `Sites` connects to loopback in its place


class Sites:
    def __init__(self, internet, monkeypatch):
        self.dns = {}  # a host's answers in turn, each a list of addresses; the last one stays
        self.pages = {}  # by path
        self.dialled = []  # every address that the product asked to connect to
        self.certificate_for = None  # instead of the host that was looked up
        self.looked_up = None  # the latest host
        self._internet = internet
        internet.hosts["*.example"] = self._serve
        monkeypatch.setattr(socket, "getaddrinfo", self._resolve)
        monkeypatch.setattr(socket, "create_connection", self._dial)

    def page(self, path, body, content_type="text/html; charset=utf-8", status=200, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers["Content-Type"] = content_type
        self.pages[path] = lambda exchange: exchange.respond(body, status, headers)

    def _serve(self, exchange):
        if exchange.route in self.pages:
            return self.pages[exchange.route](exchange)
        return exchange.respond("", 404)

    def _resolve(self, host, port, **_):
        self.looked_up = host
        try:
            addresses = [str(ip_address(host))]
        except ValueError:
            answers = self.dns.get(host, [[PUBLIC]])
            addresses = answers.pop(0) if len(answers) > 1 else answers[0]
        if not addresses:
            raise socket.gaierror("unknown host")
        return [(0, socket.SOCK_STREAM, 0, "", (address, port)) for address in addresses]

    def _dial(self, address, timeout=None, **_):
        self.dialled.append(address[0])
        if address[0] != PUBLIC:
            raise ConnectionRefusedError
        line = socket.socket()
        line.settimeout(timeout)
        line.connect(self._internet.server_address)
        if address[1] == 443:
            line.sendall(
                f"CONNECT {self.certificate_for or self.looked_up}:443 HTTP/1.1\r\n\r\n".encode()
            )
            line.recv(4096)
        return line
