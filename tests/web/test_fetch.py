import gzip
import select
import threading
from ipaddress import ip_address
from pathlib import Path

import pytest

from src.runtime.deadline import Deadline
from src.web.fetch import FetchError, fetch
from src.web.hosts import is_public
from tests.web.sites import PUBLIC, Sites

NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.0.1 100.64.0.1 169.254.1.1 224.0.0.1
255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff0e::1 ::10.1.2.3 ::ffff:10.1.2.3 64:ff9b::10.1.2.3
64:ff9b:1::1 2002:a01:203::1 2001::1"""


@pytest.fixture
def sites(internet, monkeypatch):
    sites = Sites(internet, monkeypatch)
    sites.page("/", "hello")
    return sites


def get(url, seconds=10):
    return fetch(url, 100_000, Deadline(seconds))


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_other_addresses_are_never_dialled(sites, address):
    sites.dns["inside.example"] = [[PUBLIC, address]]
    sites.page("/away", "", status=302, Location="http://inside.example/")
    literal = f"[{address}]" if ":" in address else address
    for url in ["http://inside.example/", f"http://{literal}/", "http://a.example/away"]:
        with pytest.raises(FetchError, match="not public"):
            get(url)
    assert sites.dialled == [PUBLIC]


@pytest.mark.parametrize("address", [PUBLIC, "2600::1", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"])
def test_public_addresses_pass_in_every_form(address):
    assert is_public(ip_address(address))


def test_the_address_that_was_checked_is_the_one_dialled(sites):
    sites.dns["a.example"] = [[PUBLIC], ["127.0.0.1"]]
    assert get("https://a.example/").data == b"hello"
    assert sites.dialled == [PUBLIC]  # so neither a second look-up nor the proxy


def test_the_next_address_is_tried(sites):
    sites.dns["a.example"] = [["93.184.215.15", PUBLIC]]
    assert get("http://a.example/").data == b"hello"


def test_the_certificate_must_be_the_hosts(sites, internet):
    sites.certificate_for = "other.example"
    with pytest.raises(FetchError, match="certificate"):
        get("https://a.example/")
    assert not internet.requests


def test_no_cookie_credential_or_needless_escape_is_sent(sites, internet):
    Path(".netrc").write_text("default login user password secret")
    sites.page("/ab%2F", "", status=302, Location="/#part", Set_Cookie="id=1")
    assert get("https://a.example/%61b%2F").data == b"hello"
    assert [route for _, route, _ in internet.requests] == ["/ab%2F", "/"]
    assert set(internet.requests[1][2]) == {"Host", "User-Agent", "Accept", "Accept-Encoding"}


@pytest.mark.parametrize(
    ("location", "said"),
    [
        ("/go", "more than 5"),
        ("ftp://a.example/", "Only http"),
        ("http://a.example:99999/", "Only http|valid"),
        ("http://user:word@a.example/", "password"),
        ("http://a.example:port/", "valid"),
        ("http://none.example/", "not found"),
        ("/missing", "HTTP 404"),
    ],
)
def test_a_redirect_that_leads_nowhere_says_why(sites, location, said):
    sites.dns["none.example"] = [[]]
    sites.page("/go", "", status=301, Location=location)
    with pytest.raises(FetchError, match=said):
        get("http://a.example/go")


def test_size_counts_after_decompression(sites):
    sites.page("/small", gzip.compress(b"hello"), Content_Encoding="gzip")
    sites.page("/bomb", gzip.compress(bytes(20_000_000)), Content_Encoding="gzip")
    sites.page("/big", bytes(100_001))
    assert get("http://a.example/small").data == b"hello"
    for path in ("bomb", "big"):
        with pytest.raises(FetchError, match="100,000 bytes"):
            get(f"http://a.example/{path}")


@pytest.mark.parametrize("opening", [b"X-Slow: ", b"Content-Length: 9999\r\n\r\n"])
def test_a_server_that_never_finishes_is_hung_up_on(sites, opening):
    hung_up, deadline = threading.Event(), Deadline(60)

    def stall(exchange):
        exchange.wfile.write(b"HTTP/1.1 200 OK\r\n" + opening + b"x")
        deadline.stop("timeout")
        if select.select([exchange.connection], [], [], 10)[0]:  # before any read has timed out
            hung_up.set()

    sites.pages["/"] = stall
    with pytest.raises(FetchError, match="in time"):
        fetch("https://a.example/", 100_000, deadline)
    assert hung_up.wait(30)
