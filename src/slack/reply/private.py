"""Words for one person only."""

from urllib.parse import urlsplit

from src.jobs.types import Job
from src.runtime import log, net
from src.slack.api.client import Slack, SlackError
from src.slack.reply.blocks import Content


def tell(slack: Slack, job: Job, content: Content, *, replace: bool = False) -> None:
    """Tell the job's sender. `replace` overwrites the private message whose button was clicked.

    Raises `SlackError` if a later try may get through, so that nothing ends in silence.
    """
    import httpx2

    message = {"text": content.text, "blocks": list(content.blocks)}
    # A response URL works even where the bot is not a member, but knows nothing of threads.
    if job.response_url and (replace or not job.thread_ts):
        options = {"response_type": "ephemeral", "replace_original": replace}
        try:
            if not (urlsplit(job.response_url).hostname or "").endswith(".slack.com"):
                raise httpx2.InvalidURL("not Slack's")
            timeout = slack.deadline.remaining(slack.timings.slack_timeout)
            response = net.http().post(job.response_url, json=message | options, timeout=timeout)
            response.raise_for_status()
            return
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            log.info("slack.refused", method="response_url", code=type(error).__name__)
    try:
        slack.chat_postEphemeral(
            channel=job.channel,
            user=job.sender.id,
            thread_ts=job.thread_ts,
            text=content.text,
            blocks=list(content.blocks),
        )
    except SlackError as error:
        if error.retryable:
            raise
        log.warning("private.lost", code=error.code)
