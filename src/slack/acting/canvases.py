"""A canvas that one conversation can open, and nobody else."""

import contextlib

from src.core.links import KnownLinks
from src.core.people import Place
from src.runtime import log
from src.runtime.tasks import spawn
from src.slack.api.client import Json, Slack, SlackError, paged
from src.slack.markdown import Pages
from src.slack.markdown.mentions import disarm

_PAGE_CHARS = 100_000  # `Pages` cuts sooner, at what a message holds


def create(
    slack: Slack, place: Place, bot_user: str, title: str, markdown: str, links: KnownLinks
) -> str | None:
    """Its address. None on a free plan, without the scope, and whenever Slack will not do it."""
    readers = spawn(_readers, slack, place, bot_user)
    # Nobody has approved it, so it gets an answer's guards: Slack fetches a canvas's pictures.
    pages = Pages(_PAGE_CHARS, links.__contains__, links.permalink)
    pages.feed(markdown)
    content = {"type": "markdown", "markdown": "\n\n".join(pages.render(final=True))}
    id = ""
    try:
        id = slack.canvases_create(title=disarm(title), document_content=content)["canvas_id"]
        patient = slack.with_patience(2 * slack.timings.slack_timeout, quick=True)
        details = spawn(patient.files_info, file=id)  # or one hung call would cost the canvas
        for reader in readers.result():
            slack.canvases_access_set(canvas_id=id, access_level="write", **reader)
        return str(details.result()["file"]["permalink"])
    except SlackError as error:
        log.info("canvas.refused", code=error.code)
        if id:
            with contextlib.suppress(SlackError):
                slack.canvases_delete(canvas_id=id)
        return None


def _readers(slack: Slack, place: Place, bot_user: str) -> list[Json]:
    """Slack takes one id a call, and that of a channel but not of a direct or group message."""
    if place.direct:
        return [{"user_ids": [place.user]}]
    here = slack.conversations_info(channel=place.channel)["channel"]
    if not (here.get("is_im") or here.get("is_mpim")):
        return [{"channel_ids": [here["id"]]}]
    people = paged(slack.conversations_members, "members", channel=place.channel)
    return [{"user_ids": [person]} for person in people if person != bot_user]
