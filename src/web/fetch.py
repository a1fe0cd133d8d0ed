"""One GET from a public host, bounded in size and time.

It goes to a bare transport, not to `net.http()`: that has no proxy, cookies or credentials to send.
"""

import contextlib
import re
import socket
from collections.abc import Iterator
from urllib.parse import unquote

import httpx2
from msgspec import Struct

from src.runtime import net
from src.runtime.abort import abortable, trace
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.web.hosts import NotPublic, public_addresses

SECONDS = 20
MAX_REDIRECTS = 5
_CONNECT_SECONDS = 5
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; lambda-slack-bot)",
    "Accept": "text/html,application/xhtml+xml,application/pdf,*/*;q=0.8",
    "Accept-Encoding": "gzip",
}
_NEEDLESS_ESCAPE = re.compile(r"%(?:3\d|[46][1-9a-f]|[57][\da]|2[de]|5f|7e)", re.IGNORECASE)


class FetchError(Exception):
    """The message names the cause, for the model to pass on."""


class Download(Struct, frozen=True):
    url: str  # after redirects
    content_type: str
    data: bytes


def fetch(url: str, max_bytes: int, deadline: Deadline) -> Download:
    # Which letters are escaped makes no other address, so it could spell out a message.
    url = _NEEDLESS_ESCAPE.sub(lambda match: unquote(match[0]), url)
    limit = deadline.within(SECONDS)
    try:
        return limit.wait(spawn(_follow, url, max_bytes, limit))
    except NotPublic:
        raise FetchError("It leads to a host that is not public.") from None
    except (Interrupted, httpx2.TimeoutException):
        raise FetchError("The site did not answer in time.") from None
    except socket.gaierror:
        raise FetchError("The host was not found.") from None
    except (httpx2.InvalidURL, UnicodeError):
        raise FetchError("It is not a valid address.") from None
    except (httpx2.HTTPError, OSError) as error:
        if limit.reason:  # a read that we aborted fails in its own way
            raise FetchError("The site did not answer in time.") from None
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise FetchError("The site's certificate is not valid.") from None
        raise FetchError(f"The connection failed ({type(error).__name__}).") from None
    finally:
        limit.stop("abandoned")


def _follow(address: str, max_bytes: int, deadline: Deadline) -> Download:
    url = httpx2.URL(address)
    for _ in range(MAX_REDIRECTS + 1):
        with _get(url, deadline) as response:
            if response.has_redirect_location:
                url = url.join(response.headers["Location"])
                continue
            if not response.is_success:
                raise FetchError(f"The site answered with HTTP {response.status_code}.")
            content_type = response.headers.get("Content-Type", "")
            return Download(str(url), content_type, _body(response, max_bytes, deadline))
    raise FetchError(f"It redirects more than {MAX_REDIRECTS} times.")


@contextlib.contextmanager
def _get(url: httpx2.URL, deadline: Deadline) -> Iterator[httpx2.Response]:
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 65536:
        raise FetchError("Only http and https addresses can be opened.")
    if url.userinfo:
        raise FetchError("An address with a user name or password is not opened.")
    host = url.raw_host.decode()
    addresses = public_addresses(host, url.port or (443 if url.scheme == "https" else 80))[:3]
    # A timeout bounds each read, and a server that drips never reaches it.
    with httpx2.HTTPTransport(verify=net.tls()) as transport, abortable(deadline):
        timeout = httpx2.Timeout(deadline.remaining(), connect=_CONNECT_SECONDS).as_dict()
        for address in addresses:
            deadline.check()
            request = httpx2.Request(
                "GET",
                url.copy_with(host=address),
                headers={"Host": url.netloc.decode(), **_HEADERS},
                extensions={"sni_hostname": host, "timeout": timeout, "trace": trace},
            )
            try:
                response = transport.handle_request(request)
                break
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if address == addresses[-1]:
                    raise
        yield response


def _body(response: httpx2.Response, max_bytes: int, deadline: Deadline) -> bytes:
    too_large = FetchError(f"It is larger than the limit of {max_bytes:,} bytes.")
    if int(response.headers.get("Content-Length", 0)) > max_bytes:
        raise too_large
    if "," in response.headers.get("Content-Encoding", ""):  # inner layers would go uncounted
        raise FetchError("It is compressed more than once.")
    data = bytearray()
    for chunk in response.iter_bytes():  # decompressed, a megabyte at a time
        deadline.check()
        data += chunk
        if len(data) > max_bytes:
            raise too_large
    return bytes(data)
