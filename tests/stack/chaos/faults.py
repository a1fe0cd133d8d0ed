"""A world in which each story meets its faults."""

import contextlib
import json
import random
import re
import threading
import time
import uuid

from tests.stack.aws import FunctionError
from tests.stack.chaos import acting
from tests.stack.chaos.promise import is_growing
from tests.stack.chaos.story import HANGS, MARK
from tests.stack.slack import BOT, workspace
from tests.stack.world import World

_SLACK_FAULTS = [429, 500, 503, "internal_error", "hang", "cut", "lost", "lost"]
_UNMARKED = {"upload", "files.info", "auth.test"}  # no story can be told from their arguments
_OUTAGE_SECONDS = 6


class TroubledWorld(World):
    """`hang_timeout` is the function's timeout in the stories that hang until it."""

    def __init__(self, internet, stories, hang_timeout, fleet, **settings):
        super().__init__(internet, processes=fleet, **settings)
        self.stories = {story.mark: story for story in stories}
        self._hang_timeout, self._requests, self._lock = hang_timeout, {}, threading.Lock()
        self._mailboxes = threading.Lock()
        self._chance = random.Random(stories[0].seed)
        for story in stories:
            self.slack.users[story.user] = workspace.user(story.user, "Asker")
            for name in "BC":
                self.slack.users[story.user + name] = workspace.user(story.user + name, name)
            self.slack.channels[story.channel] = (
                workspace.direct(story.channel, story.user)
                if story.place == "direct"
                else workspace.channel(story.channel, story.mark.lower(), [story.user, BOT])
            )
            acting.arrange(story, self.slack)
        self.models.script = self._script
        self.slack.trouble, self.functions.deliveries = self._slack_trouble, self._deliveries
        internet.hosts = {host: self._gate(serve) for host, serve in internet.hosts.items()}

    def run(self, event, request_id=None):
        story, request_id = self._story_of(json.dumps(event)), request_id or str(uuid.uuid4())
        self._requests[request_id] = story
        hangs = story and story.faults & HANGS
        try:
            return self.fleet.run(event, request_id, self._hang_timeout if hangs else None)
        except FunctionError as error:
            if story and error.payload["errorType"] != "Runtime.ExitError":
                story.struck["raised"] += 1
                story.errors.append(error.payload["errorType"])
            raise

    def hand_out_logs(self):
        for line in self.fleet.logs:
            with contextlib.suppress(ValueError):
                entry = json.loads(line)
                if story := self._requests.get(entry.get("request_id")):
                    story.logs.append(entry)

    def messages_of(self, story):
        return [
            m for m in list(self.slack.messages) if m.channel == story.channel and not m.deleted
        ]

    def _story_of(self, text):
        found = MARK.search(text)
        return found and self.stories[found[0]]

    def _deliveries(self, event):
        story = self._story_of(json.dumps(event))
        story.jobs.append(event["job"]["key"])
        if "too old" in story.faults and len(story.jobs) == 1:
            story.struck["too old"] += 1
            self.functions.give_up(event)
            return 0
        story.struck.update(story.faults & {"duplicated"})
        return 1 + ("duplicated" in story.faults)

    def _gate(self, serve):
        def gate(exchange):
            if len(exchange.body) < int(exchange.headers.get("Content-Length", 0)):
                return exchange.cut()  # its sender was killed in mid-request
            story = self._story_of(exchange.body.decode(errors="replace"))
            if not story:
                return serve(exchange)
            self._step(story, exchange)
            if not self._intercept(story, exchange):
                self._serve_and_watch(story, serve, exchange)
            if "stale connections" in story.faults:
                story.struck["stale connections"] += 1
                exchange.cut()
            return None

        return gate

    def _step(self, story, exchange):
        with self._lock:
            story.steps += 1
            if story.steps == story.strikes_at:
                story.spell_ends = time.monotonic() + _OUTAGE_SECONDS
                if "question deleted" in story.faults:
                    story.struck["question deleted"] += 1
                    self.slack.delete(story.asked[0].message)
            if story.kills_left and story.steps >= story.kill_at:
                story.kills_left -= 1
                story.kill_at = story.steps + story.random.randint(1, story.length // 2)
                story.struck["killed"] += self._kill(story)
        if "reply deleted" in story.faults and not story.struck["reply deleted"]:
            with self.slack.lock:
                for message in list(filter(is_growing, self.messages_of(story)))[:1]:
                    story.struck["reply deleted"] += 1
                    self.slack.delete(message)

    def _script(self, prompt):
        story = self._story_of(prompt.last_user)
        say = story.script(prompt)
        if story.kills_between_hops and prompt.fresh_results and story.random.random() < 0.7:
            story.kills_between_hops -= 1
            story.struck["killed between hops"] += self._kill(story)
        return say

    def _kill(self, story):
        return self.fleet.kill_busy(lambda container: story.mark in json.dumps(container.event))

    def _serve_and_watch(self, story, serve, exchange):
        """Note the order in which a burst's questions reach the mailbox, and begin to run."""
        story.drawings += "/images/" in exchange.route
        found = re.search(rb'"(mailbox#[^"]+)"', exchange.body)
        if not (story.kind == "burst" and found and b'"Item"' in exchange.body):
            return serve(exchange)
        with self._mailboxes:
            try:
                return serve(exchange)
            finally:
                item = self.table.call("GetItem", Key={"id": {"S": found[1].decode()}}).get("Item")
                contents, now = json.loads(item["data"]["S"]) if item else {}, time.monotonic()
                for asked in story.asked:
                    if asked.key == contents.get("running"):
                        asked.began = min(asked.began, now)
                    if asked.key in str(contents):
                        asked.arrived = min(asked.arrived, now)

    def _intercept(self, story, exchange):
        """True if the request is not to be served. That of a killed process may yet land."""
        if story.struck["killed"] and story.steps == story.strikes_at and story.number % 2:
            exchange.cut()
            return True
        if "tool hangs" in story.faults and "/images/" in exchange.route:
            story.struck["tool hangs"] += 1
            exchange.connection.settimeout(2 * self._hang_timeout)
            exchange.connection.recv(1)
            exchange.cut()
            return True
        sickness = min((each for each in story.faults if each.startswith("table")), default=None)
        is_table = "DynamoDB" in exchange.headers.get("X-Amz-Target", "")
        if not (sickness and is_table and time.monotonic() < story.spell_ends):
            return False
        story.struck[sickness] += 1
        if sickness == "table slow":
            time.sleep(story.random.uniform(0.5, 2))
            return False
        exchange.respond(*self.table.refusal(down=sickness == "table down"))
        return True

    def _slack_trouble(self, method, arguments):
        story = self._story_of(str(arguments))
        if not story:
            unlucky = method in _UNMARKED and self._chance.random() < 0.1
            return self._chance.choice(_SLACK_FAULTS) if unlucky else None
        if "slack down" in story.faults and time.monotonic() < story.spell_ends:
            story.struck["slack down"] += 1
            return 503
        if "slack flaky" in story.faults and story.random.random() < 0.3:
            how = story.random.choice(_SLACK_FAULTS)
            story.struck[f"slack {'5xx' if how in (500, 503, 'internal_error') else how}"] += 1
            return how
        return None
