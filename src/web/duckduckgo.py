"""DuckDuckGo alone, through ddgs's engine for it. `DDGS` would also ask other companies."""

import os
import re
from typing import Any
from urllib.parse import parse_qs, urlsplit

from ddgs.engines.duckduckgo import Duckduckgo
from ddgs.exceptions import DDGSException
from ddgs.results import TextResult

from src.runtime import log

_NO_RESULTS = re.compile(r"""<(div|span) class=["'][^"'<>]*\bno-result""")


class _Result(TextResult):
    """ddgs decodes a link before it unwraps it, which cuts it at its first `&`."""

    _normalizers = {name: TextResult._normalizers[name] for name in ("title", "body")}


class _Engine(Duckduckgo):
    says_no_results = False

    @property
    def result_type(self) -> type[TextResult]:
        return _Result

    def request(self, *arguments: Any, **options: Any) -> str | None:
        """The page of a throttled search has no hits either, whatever its status."""
        response = self.http_client.request(*arguments, **options)
        self.says_no_results = bool(_NO_RESULTS.search(response.text))
        return response.text if response.status_code == 200 else None

    def post_extract_results(self, results: list[TextResult]) -> list[TextResult]:
        for result in results:
            if result.href.startswith("//duckduckgo.com/l/?"):
                result.href = parse_qs(urlsplit(result.href).query).get("uddg", [""])[0]
        return super().post_extract_results(results)  # which drops advertisements


def search(query: str, region: str, period: str | None, seconds: int) -> list[TextResult] | None:
    """None if the search failed or was throttled."""
    certificates = os.environ.get("SSL_CERT_FILE") or True
    engine = _Engine(os.environ.get("DDGS_PROXY"), seconds, verify=certificates)
    try:
        found = engine.search(query, region=region, timelimit=period) or []
    except DDGSException as error:
        log.failure("search.failed", error)
        return None
    hits = list({result.href: result for result in found if result.href}.values())
    return hits if hits or engine.says_no_results else None
