"""Bedrock's Retrieve, for a vector or a managed knowledge base."""

PASSAGE = {
    "content": {"type": "TEXT", "text": "연차는 15일입니다."},
    "location": {"type": "WEB", "webLocation": {"url": "https://wiki.example.com/leave"}},
    "score": 0.8,
}


class Knowledge:
    ID = "KB12345678"

    def __init__(self, internet, kind="vector"):
        self.kind = kind
        self.results = [PASSAGE]
        self.error = None  # (HTTP status, error code)
        self.queries, self.regions = [], []
        internet.hosts["bedrock-agent-runtime.*.amazonaws.com"] = self._serve

    def _serve(self, exchange):
        request, error = exchange.json(), self.error
        if exchange.route != f"/knowledgebases/{self.ID}/retrieve":
            error = 404, "ResourceNotFoundException"
        elif set(request.get("retrievalConfiguration", ())) - {f"{self.kind}SearchConfiguration"}:
            error = 400, "ValidationException"
        if error:
            return exchange.respond({"message": "no"}, error[0], {"x-amzn-ErrorType": error[1]})
        self.queries.append(request["retrievalQuery"]["text"])
        self.regions.append(exchange.host.split(".")[1])
        return exchange.respond({"retrievalResults": self.results})
