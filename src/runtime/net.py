"""Connections that outlive a turn: one TLS context, one HTTP pool, one client per AWS service."""

import functools
import os
import ssl
import threading
from typing import TYPE_CHECKING, Any

from src.runtime import abort

if TYPE_CHECKING:
    import botocore.session
    import httpx2

# Under the minute after which load balancers commonly drop an idle connection.
KEEP_ALIVE_SECONDS = 55
_aws_lock = threading.Lock()  # a botocore session is not thread-safe; its clients are
_http_lock = threading.Lock()


@functools.cache
def tls() -> ssl.SSLContext:
    import certifi

    return ssl.create_default_context(cafile=os.environ.get("SSL_CERT_FILE") or certifi.where())


def http() -> "httpx2.Client":
    """The shared pool. It follows no redirect and keeps no cookie; give each call its timeout."""
    with _http_lock:
        return _http()


@functools.cache
def _http() -> "httpx2.Client":
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx2

    limits = httpx2.Limits(max_connections=None, keepalive_expiry=KEEP_ALIVE_SECONDS)
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    hooks: dict[str, list[Any]] = {"request": [abort.on_request], "response": [abort.on_response]}
    return httpx2.Client(verify=tls(), limits=limits, cookies=no_cookies, event_hooks=hooks)


@functools.cache
def aws(service: str, region: str, *, timeout: float, attempts: int = 1) -> Any:
    """A client whose `timeout` bounds each read. Annotate it with its boto3-stubs type."""
    from botocore.config import Config

    config = Config(
        connect_timeout=min(timeout, 3),
        read_timeout=timeout,
        retries={"mode": "standard", "total_max_attempts": attempts},
        max_pool_connections=50,
    )
    with _aws_lock:
        client: Any = _session().create_client(service, region_name=region, config=config)
    # urllib3 would read all the root certificates again for each connection, in 25 ms.
    context = client._endpoint.http_session._manager.connection_pool_kw["ssl_context"]
    context.load_verify_locations = functools.cache(context.load_verify_locations)

    def drop_idle_connections(caught_exception: Exception | None, **_: object) -> None:
        if caught_exception:
            client.close()

    # Connections that idled in a frozen container die together: a retry must not take the next.
    client.meta.events.register_first("needs-retry", drop_idle_connections)
    return client


@functools.cache
def _session() -> "botocore.session.Session":
    import botocore.session  # boto3's clients, without the import time of its resource layer

    return botocore.session.get_session()
