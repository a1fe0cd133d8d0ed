"""Tavily's search endpoint."""

import time

_FIELDS = {"query", "max_results", "search_depth", "topic", "time_range"}


class Tavily:
    KEY = "tvly-stand-in-key"

    def __init__(self, internet):
        self.delay = 0.0
        self.before_answering = lambda: None  # for a barrier
        self.error = None  # an HTTP status to answer with
        self.results = None  # instead of the one that echoes the query
        self.queries, self.requests = [], []
        internet.hosts["api.tavily.com"] = self._serve

    def _serve(self, exchange):
        status, body = self._answer(exchange)
        exchange.respond(body if status == 200 else {"detail": {"error": body}}, status)

    def _answer(self, exchange):
        if (exchange.command, exchange.route) != ("POST", "/search"):
            return 404, "Not found"
        if exchange.headers["Authorization"] != f"Bearer {self.KEY}":
            return 401, "Unauthorized: missing or invalid API key."
        request = exchange.json()
        query = request.get("query", "")
        if not query.strip() or len(query) > 400 or set(request) - _FIELDS:
            return 400, "Invalid request"
        self.queries.append(query)
        self.requests.append(request)
        time.sleep(self.delay)
        self.before_answering()
        if self.error:
            return self.error, "Refused"
        echo = {"title": "News", "url": "https://news.example.com/1", "content": f"Found: {query}"}
        results = [echo] if self.results is None else self.results
        return 200, {"query": query, "results": [{"score": 0.9, **each} for each in results]}
