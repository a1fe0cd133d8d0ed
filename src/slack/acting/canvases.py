"""A canvas that one conversation can open, and nobody else."""

import contextlib

from src.core.links import KnownLinks
from src.core.people import Place
from src.runtime import log
from src.slack.api.client import Slack, SlackError, paged
from src.slack.markdown import Pages
from src.slack.markdown.mentions import disarm

_PAGE_CHARS = 100_000  # `Pages` cuts sooner, at what a message holds


def create(
    slack: Slack, place: Place, bot_user: str, title: str, markdown: str, links: KnownLinks
) -> str | None:
    """Its address. None on a free plan, without the scope, and whenever Slack will not do it."""
    # Nobody has approved it, so it gets an answer's guards: Slack fetches a canvas's pictures.
    pages = Pages(_PAGE_CHARS, links.__contains__, links.permalink)
    pages.feed(markdown)
    content = {"type": "markdown", "markdown": "\n\n".join(pages.render(final=True))}
    id = ""
    try:
        id = slack.canvases_create(title=disarm(title), document_content=content)["canvas_id"]
        address = str(slack.files_info(file=id)["file"]["permalink"])
        _share(slack, id, place, bot_user)
        return address
    except SlackError as error:
        log.info("canvas.refused", code=error.code)
        if id:
            with contextlib.suppress(SlackError):
                slack.canvases_delete(canvas_id=id)
        return None


def _share(slack: Slack, id: str, place: Place, bot_user: str) -> None:
    """Slack takes one id a call, and that of a channel but not of a direct or group message."""
    people = [place.user]
    if not place.direct:
        here = slack.conversations_info(channel=place.channel)["channel"]
        if not (here.get("is_im") or here.get("is_mpim")):
            slack.canvases_access_set(canvas_id=id, access_level="write", channel_ids=[here["id"]])
            return
        people = list(paged(slack.conversations_members, "members", channel=place.channel))
    for person in people:
        if person != bot_user:
            slack.canvases_access_set(canvas_id=id, access_level="write", user_ids=[person])
