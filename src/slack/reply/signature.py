"""What the bot posts for one person to others says whom it is from."""

from msgspec.structs import replace

from src.jobs.types import Question, Scheduled
from src.notices import notice
from src.slack.reply import blocks
from src.slack.reply.blocks import Content

STOP_TASK = "stop_task"


def signed(contents: list[Content], run: Question, language: str) -> list[Content]:
    """A run for others ends with its owner and, if it recurs, a way to stop it."""
    trigger = run.first_trigger
    if not (contents and run.is_for_others and isinstance(trigger, Scheduled)):
        return contents
    *earlier, last = contents
    words = notice("task.from", language, who=f"<@{run.sender.id}>")
    stop = blocks.button(
        STOP_TASK, notice("task.stop", language), f"{run.sender.id} {trigger.task}"
    )
    line = blocks.with_mentions(words)
    below = (line, blocks.actions(stop)) if trigger.since else (line,)
    if not last.blocks:  # Slack has refused the page's own
        return [*contents, Content(words, below)]
    return [*earlier, replace(last, blocks=(*last.blocks, *below))]
