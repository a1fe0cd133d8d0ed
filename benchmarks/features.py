"""Each feature under the modelled delays, on a usual input and on ten times that."""

import functools
import json
import time
import uuid
from urllib.parse import urlencode

from benchmarks.attachments import KINDS, clauses, files_of
from benchmarks.measure import median_ms, prose, real_processes
from benchmarks.turns import FIRST_TOKEN, SLACK, TABLE, slow_down, thread_with
from tests.mcp_tools.test_sign_in import connect
from tests.scripts import in_hops, says
from tests.stack.models import Say
from tests.stack.oauth_server import PUBLIC_URL, Tracker
from tests.stack.speech import CLIP

RUNS = 3
RESULT = "FINISHED"  # the clock stops when Slack is first sent this word


def answers(world, *hops):
    """The model makes each hop's calls, and then answers. Returns the seconds that it takes."""

    def script(prompt):
        done = len(prompt.fresh_results)
        for calls in hops:
            if done < len(calls):
                return Say(calls=calls, first_token=FIRST_TOKEN)
            done -= len(calls)
        return Say(f"{RESULT} at last.", first_token=FIRST_TOKEN)

    world.models.script = script
    return FIRST_TOKEN * (len(hops) + 1)


def asks(world, **where):
    return functools.partial(world.send, world.compose("Please.", **where))


def interacts(world, payload):
    return functools.partial(world.post, urlencode({"payload": json.dumps(payload)}))


# A scene returns what the person does, and its floor: the seconds that any bot would need before
# the Slack call that shows the result.
def follow_up(world, size):
    root = world.ask("Summarise this.", thread=thread_with(world, size))
    reply = world.compose_plain("Shorter, please.", thread=root)
    return lambda: world.send(reply), SLACK + answers(world)


def correction(world, size):
    turn = world.ask("Summarise this.", thread=thread_with(world, size))
    edited = f"{turn.message.text} In Korean."
    return lambda: world.revise(turn, edited), SLACK + answers(world)


def save_memos(world, count):
    stored = str(world.table.items())
    keys = [key for n in range(count) if (key := f"memo-{n}-") not in stored]
    content = f"{RESULT} {prose(300)}"
    for at in range(0, len(keys), 15):
        calls = [("save_memo", {"key": key, "content": content}) for key in keys[at : at + 15]]
        in_hops(world, Say(calls=calls), Say("Saved."))
        world.ask("Remember these.")


def memos(world, size):
    save_memos(world, size)
    return asks(world), answers(world)


def home(world, size):
    save_memos(world, size)
    return lambda: world.event(world.slack.app_home_opened("U01")), 0


def shortcut(world, size):
    message = world.slack.add("C01", "U02", f"{RESULT} {prose(size)}")
    return interacts(world, world.slack.message_action(message, "ask_about_message")), SLACK


def shortcut_answer(world, size):
    shortcut(world, size)[0]()
    world.settle()
    press = world.slack.view_action(world.slack.modals[-1], "bot:shortcut.summarise")
    return interacts(world, press), answers(world)


def voice_clip(world, size):
    world.speech.said = " ".join(clauses(size // 50))
    data = CLIP + uuid.uuid4().bytes * 64 * size  # a clip that was heard before is not sent again
    clip = world.slack.add_file("audio.m4a", data, "video/mp4", subtype="slack_audio")
    return asks(world, files=[clip]), SLACK + answers(world)


def approval(world, size):
    post = [("post_message", {"to": "#ops", "text": prose(size)})]
    in_hops(world, Say(calls=post))
    card = world.ask("Tell ops.").replies[-1]
    answers(world, post)
    return lambda: world.click(card, "approve", wait=False), SLACK + FIRST_TOKEN


def canvas(world, size):
    create = [("create_canvas", {"title": "Minutes", "markdown": prose(size)})]
    return asks(world), 2 * SLACK + answers(world, create)  # to create it, and to share it


def own_account(world, size):
    if not world.slack.private:
        connect(world)
    world.command("reset")
    calls = [("tracker__my-issues", {"query": f"topic {n}"}) for n in range(size)]
    load = [("load_tools", {"system": "tracker"})]
    return asks(world, channel="D01"), answers(world, load, calls)


def attached(suffix):
    def scene(world, size):
        files = [world.slack.add_file(*each) for each in files_of(suffix, size).items()]
        return asks(world, files=files), SLACK + answers(world)

    return scene


# Each with the unit of its size, and the usual size.
FEATURES = {
    "Follow-up": (follow_up, "messages", 50),
    "Correction": (correction, "messages", 50),
    "Memos": (memos, "memos", 5),
    "Home tab": (home, "memos", 5),
    "Shortcut's form": (shortcut, "bytes", 1000),
    "Shortcut's form, cold": (shortcut, "bytes", 1000),
    "Shortcut's answer": (shortcut_answer, "bytes", 1000),
    "Voice clip": (voice_clip, "KB", 200),
    "Approved post": (approval, "bytes", 250),
    "Canvas": (canvas, "bytes", 5000),
    "MCP, signed in": (own_account, "calls", 1),
    **{f".{suffix}": (attached(suffix), *size) for suffix, size in KINDS.items()},
}


def sample(world, scene, size, before):
    """Seconds until the acknowledgement, and seconds that the bot added before the result."""
    shown = []

    def watch(method, arguments):
        if RESULT in str(arguments):
            shown.append(time.monotonic())
            world.slack.latency = world.table.latency = 0  # for what is not timed

    says(world)
    act, floor = scene(world, size)
    before()
    world.slack.latency, world.table.latency, world.slack.trouble = SLACK, TABLE, watch
    began = time.monotonic()
    act()
    acknowledged = time.monotonic()
    world.settle()
    failures = [line for line in world.fleet.logs if '"failed": true' in line]
    unread = [each for each in world.models.prompts[-1:] if "[Not read" in each.text]
    assert shown and not (failures or unread), (failures, unread)
    return acknowledged - began, shown[0] - began - floor - SLACK / 2


def row(world, name):
    scene, unit, size = FEATURES[name]
    slow_down(world)

    def after_a_tick():
        world.fleet.retire_idle()
        world.tick()

    before = world.fleet.retire_idle if "cold" in name else lambda: None
    _, first = sample(world, scene, size, after_a_tick)
    usual, large = (
        [sample(world, scene, n, before) for _ in range(RUNS)] for n in (size, 10 * size)
    )
    return {
        "Feature": name,
        "Usual input": f"{unit}: {size:,}",
        "Acknowledged": median_ms(each for each, _ in usual + large),
        "Added, first use": median_ms([first]),
        "Usual": median_ms(added for _, added in usual),
        "Ten times": median_ms(added for _, added in large),
    }


def rows(internet):
    with Tracker() as tracker:
        servers = {"tracker": tracker.config(no_approval=["my-issues"])}
        for name in FEATURES:
            settings = {"MCP_SERVERS": servers, "PUBLIC_URL": PUBLIC_URL} if "MCP" in name else {}
            with real_processes(internet, WARM_CONTAINERS="", **settings) as world:
                yield row(world, name)
