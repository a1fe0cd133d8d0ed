"""Scripts for the model's stand-in, and checks on what a thread shows."""

import re

from tests.stack.models import Say

CURSOR = ":robot_face:"


def counted(count, stem="n"):
    """Numbered words in sentences, so that a lost, doubled or moved one shows."""
    return " ".join(f"{stem}{n}" + "." * (n % 12 == 11) for n in range(count))


def numbers(text, stem="n"):
    return [int(n) for n in re.findall(rf"(?<!\w){stem}(\d+)", text)]


def says(world, text="Hello.", **how):
    world.models.script = lambda prompt: Say(text, **how)


def next_write(world, methods=("chat.postMessage", "chat.update", "chat.startStream")):
    """For `Say.until`: whether Slack has been asked to show something since this was called."""
    seen = len(world.slack.calls)
    return lambda: any(method in methods for method, _ in world.slack.calls[seen:])


def says_after_a_preview(world, text, **how):
    """The rest of the answer waits until the bot has tried to show its first words."""
    world.models.script = lambda prompt: Say(text, until={3: next_write(world)}, **how)


def uses(world, tool, /, then="Done.", **arguments):
    """Call the tool once, then answer."""
    call = Say(calls=[(tool, arguments)])
    world.models.script = lambda prompt: Say(then) if prompt.fresh_results else call


def result_of(world, tool, /, *, where=None, **arguments):
    """What the model gets back from one call, in a turn of its own."""
    uses(world, tool, **arguments)
    world.ask("Please.", **where or {})
    return world.models.prompts[-1].fresh_results[0]


def assert_clean(world, turn):
    """No cursor, Stop button, status or reaction is left, and no stream is open."""
    assert CURSOR not in turn.shown
    assert not [each for each in turn.replies if "stop" in each.buttons or each.streaming]
    assert not world.slack.statuses.get(turn.message.thread_ts or turn.message.ts)
    assert not any(turn.message.reactions.values())


def assert_whole(world, turn, count, stem="n"):
    assert numbers(turn.shown, stem) == list(range(count))
    assert_clean(world, turn)


def calls_to(world, method):
    return [arguments for name, arguments in world.slack.calls if name == method]


def in_hops(world, *hops):
    """For each hop a `Say`, or a function of the results so far. The last one repeats."""

    def script(prompt):
        hop = hops[min(len(prompt.fresh_results), len(hops) - 1)]
        return hop(prompt.fresh_results) if callable(hop) else hop

    world.models.script = script


def call(tool, /, **arguments):
    return Say(calls=[(tool, arguments)])


def label_of(word, result):
    """Of the message that holds `word`."""
    return re.findall(r"\[(m\d+)\]", result.partition(word)[0])[-1]
