"""Strict stand-ins for the text providers, all driven by one script.

models = Models(internet)
models.script = lambda prompt: Say("Done.") if prompt.results else Say(calls=[("f", {})])
"""

import contextlib
import itertools
import select
import threading
import time

from tests.stack.models.chat_completions import ChatCompletions
from tests.stack.models.converse import Converse
from tests.stack.models.gemini import Gemini
from tests.stack.models.responses import Responses
from tests.stack.models.script import TOKEN, Prompt, Refused, Say

__all__ = ["COMPATIBLE_URL", "Models", "Prompt", "Say"]
COMPATIBLE_URL = "https://llm.example.com/v1"


class Models:
    def __init__(self, internet):
        self.script = lambda prompt: Say("Hello.")
        self.prompts = []  # the accepted requests
        self.refused = []  # why the others were not
        self.offered = ["small-model", "large-model"]
        self._closed = threading.Event()
        self._numbers = itertools.count(1)
        for host, wire in {
            "api.openai.com": Responses,
            "api.x.ai": Responses,
            "llm.example.com": ChatCompletions,
            "bedrock-runtime.*.amazonaws.com": Converse,
            "bedrock.*.amazonaws.com": Converse,
            "generativelanguage.googleapis.com": Gemini,
        }.items():
            internet.hosts[host] = lambda exchange, wire=wire: self._serve(wire, exchange)

    def close(self):
        """End every hang."""
        self._closed.set()

    def _serve(self, wire_type, exchange):
        if (exchange.command, exchange.route) == ("GET", "/"):  # the host's root is no API
            return exchange.respond({}, 404)
        wire = wire_type(exchange, next(self._numbers))
        try:
            if exchange.command == "GET":
                return exchange.respond(wire.listing(self.offered))
            prompt = wire.read()
        except Refused as refusal:
            self.refused.append(str(refusal))
            return wire.fail(refusal.status, str(refusal), {}, refusal.param)
        self.prompts.append(prompt)
        say = self.script(prompt)
        if say.error and say.error_after is None:
            self._wait(exchange, say.first_token)
            return wire.fail(*say.error, say.headers)
        try:
            return self._stream(exchange, wire, prompt, say)
        except OSError:
            prompt.hung_up.set()
            return exchange.cut()

    def _stream(self, exchange, wire, prompt, say):
        self._wait(exchange, say.headers_after)
        exchange.begin_stream(wire.content_type)
        sent = 0
        for frame in itertools.chain(wire.frames(prompt, say), [None]):
            if frame is not TOKEN and frame is not None:
                exchange.send_chunk(frame)
                continue
            # Before each token, and before the closing frames.
            if sent == say.hang_after or (frame is None and say.hang_at_end):
                self._wait(exchange, 600)
                return exchange.cut()
            while say.is_held(sent):
                if self._closed.is_set():
                    return exchange.cut()
                self._wait(exchange, 0.005)
            if sent == say.cut_after:
                return exchange.end_stream() if say.cut_politely else exchange.cut()
            if sent == say.error_after:
                exchange.send_chunk(wire.error_frame(*say.error))
                break
            if frame is TOKEN and sent < say.token_count:
                self._wait(exchange, say.per_token if sent else say.first_token)
                prompt.last_token_at = time.monotonic()
            sent += 1
        return exchange.end_stream()

    def _wait(self, exchange, seconds):
        """Raises `OSError` when the client hangs up: nothing else makes its socket readable."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0 and not self._closed.is_set():
            with contextlib.suppress(ValueError):
                if not select.select([exchange.connection], [], [], min(left, 0.05))[0]:
                    continue
            raise ConnectionResetError
