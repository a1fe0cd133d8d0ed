"""One conversation of a fault run: what is asked, what will go wrong, and what was seen of it."""

import collections
import random
import re
from dataclasses import dataclass, field

from tests.scripts import counted
from tests.stack.chaos import acting, sign_in, talking
from tests.stack.models import Say

MARK = re.compile(r"X\d{5}Z")
KINDS = {"plain": 5, "long": 3, "search": 2, "drawing": 3, "burst": 3, "task": 1}
KINDS |= {"approval": 2, "errand": 3, "sign-in": 2} | acting.ODDS | talking.ODDS
FAULTS = {
    "killed": 6,
    "killed again": 2,
    "killed between hops": 4,
    "too old": 1,
    "duplicated": 6,
    "slack flaky": 8,
    "slack down": 2,
    "question deleted": 2,
    "reply deleted": 3,
    "stale connections": 3,
    "model cut": 1,
    "model error": 1,
    "model hangs": 1,
    "tool hangs": 1,
}
# A container that has met one avoids the table for a while, also in the stories that it runs next.
TABLE_FAULTS = {"table slow": 4, "table throttled": 4, "table down": 6}
HANGS = {"model hangs", "tool hangs"}
_STEPS = {"sign-in": 200, "plain": 16, "long": 22, "errand": 50, "canvas": 30} | dict.fromkeys(
    acting.CARDS, 60
)
_STEPS |= {"follow-up": 100, "edit": 80}
_CALLS = {
    "search": ("search_web", "query"),
    "drawing": ("generate_image", "prompt"),
    "approval": ("wiki__create_page", "title"),
}
_FAILS_CLOSED = re.compile("storage is unavailable|Slack's rate limit")
_ERRAND = [
    ("schedule_task", "prompt", {"in_minutes": 600}),
    ("generate_image", "prompt", {}),
    ("search_web", "query", {}),
]


@dataclass(eq=False)
class Asked:
    """A turn, and the numbered words that answer it."""

    key: str
    stem: str
    words: int  # none: it pauses at an approval card
    message: object = None  # the question in Slack
    seen: str = ""  # the latest prompt
    was_answered: bool = False  # by the model, in any attempt
    # Which version of the mailbox first held it, and first had it running.
    arrived: float = float("inf")
    began: float = float("inf")


@dataclass(eq=False)
class Story:
    """It has a person and a channel of its own, so its `mark` is in every request that it causes.

    Each such request is a step. Faults begin at a step, so they fall anywhere in a turn however
    fast the machine is.
    """

    number: int
    kind: str
    place: str  # "channel", "thread" or "direct"
    faults: set
    seed: int = 0
    strikes_at: int = 0  # the step; by default a random one
    asked: list = field(default_factory=list)
    struck: collections.Counter = field(default_factory=collections.Counter)
    logs: list = field(default_factory=list)
    results: list = field(default_factory=list)  # of tools, as the model got them
    jobs: list = field(default_factory=list)  # the keys of those that Lambda accepted
    errors: list = field(default_factory=list)  # that the handler raised
    steps: int = 0
    drawings: int = 0  # that were paid for
    tasks: int = 0  # that are stored at the end
    stored_tasks: list = field(default_factory=list)  # at the end of a story that acts
    approved: str = ""  # what the card showed when Approve was pressed
    done_before_click: bool = False
    hops: int = 0
    kills_between_hops: int = 0
    spell_ends: float = 0  # of an outage

    def __post_init__(self):
        self.random = random.Random(f"{self.seed} {self.number}")
        self.mark = f"X{self.number:05}Z"
        self.user, self.channel = f"U{self.mark}", "CD"[self.place == "direct"] + self.mark
        self.length = _STEPS.get(self.kind, 26)
        self.strikes_at = self.strikes_at or self.random.randint(1, self.length)
        self.kills_left = "killed" in self.faults
        if "killed again" in self.faults:  # three use the retries up; a fourth hits the consumer
            self.kills_left = self.random.randint(2, 4)
        if "too old" in self.faults:  # nobody stands behind the consumer's own last try
            self.kills_left = min(self.kills_left, 2)
        self.kill_at = self.strikes_at
        if "killed between hops" in self.faults and not self.kills_left:
            self.kills_between_hops = self.random.randint(1, 2)

    def expect(self, key, message=None, words=None):
        usual = 500 if self.kind == "long" else 40
        asked = Asked(key, f"답변{len(self.asked)}번", usual if words is None else words, message)
        self.asked.append(asked)
        return asked

    def question(self, index=0):
        return f"{self.mark} question {index}"

    def script(self, prompt):
        index = int(re.findall(r"question (\d+)", prompt.last_user)[-1])
        self.hops += 1
        asked = self.asked[-1 if self.kind in acting.CARDS else index]
        asked.seen = prompt.text
        self.results += prompt.fresh_results
        if self.kind == "approval" and len(self.asked) == 1:
            # Then the call is refused, and the model says so. Each attempt is judged anew.
            asked.words = 40 if _FAILS_CLOSED.search(str(prompt.fresh_results)) else 0
        if talking.THANKS in prompt.last_user:
            return Say("Any time.", calls=[("stay_silent", {})], per_token=0.05)
        if self.kind in _CALLS and not prompt.fresh_results:
            tool, argument = _CALLS[self.kind]
            return Say("One moment.", calls=[(tool, {argument: self.mark})], per_token=0.05)
        if self.kind in acting.ODDS and acting.calls_now(self, prompt.fresh_results):
            return Say("One moment.", calls=[acting.call(self)], per_token=0.05)
        if self.kind == "sign-in" and (say := sign_in.call(self, prompt, asked)):
            return say
        if self.kind == "errand" and len(prompt.fresh_results) < len(_ERRAND):
            tool, argument, more = _ERRAND[len(prompt.fresh_results)]
            worded = {argument: f"{self.mark}, worded for the {self.hops}th time"}
            return Say(calls=[(tool, worded | more)], first_token=0.1)
        asked.was_answered = True
        words = re.findall(r"\s*\S+", counted(asked.words or 40, asked.stem))
        size = len(words) // 10
        how = {
            "model cut": {"cut_after": 5},
            "model error": {"error": (500, "Failed"), "error_after": [None, 5][self.number % 2]},
            "model hangs": {"hang_after": [0, 5][self.number % 2]},
        }
        fault = min(self.faults & how.keys(), default=None)
        self.struck.update(filter(None, [fault]))
        deltas = ["".join(words[at : at + size]) for at in range(0, len(words), size)]
        pace = 0.25 if self.kind == "long" else 0.08
        return Say(deltas, first_token=0.1, per_token=pace, **how.get(fault, {}))


def stories(seed, turns, first=0, sick_table=False):
    """Stories of at least `turns` turns, each with up to three faults."""
    chance, made = random.Random(f"{seed} from {first}"), []
    odds = FAULTS | (TABLE_FAULTS if sick_table else {})
    while turns > 0:
        (kind,) = chance.choices(list(KINDS), KINDS.values())
        count = chance.choice([0, 1, 1, 1, 2, 2, 3])
        faults = set(chance.choices(list(odds), odds.values(), k=count))
        if hangs := faults & HANGS:  # their deadline is too short to wait for a dead one's lease
            faults -= {"killed", "killed again", "killed between hops"}
            kind = "drawing" if "tool hangs" in hangs else "plain"
        if "killed between hops" in faults and kind not in (*_CALLS, *acting.ODDS, "sign-in"):
            kind = "errand"
        if kind in ("task", "burst", *talking.ODDS, *acting.CARDS):
            faults.discard("question deleted")
        place = chance.choice(["thread", "direct", *["channel"] * (kind != "burst")])
        if kind == "follow-up" and place == "direct":
            place = "channel"
        made.append(Story(first + len(made), kind, place, faults, seed))
        turns -= 3 if kind == "burst" else 1
    return made
