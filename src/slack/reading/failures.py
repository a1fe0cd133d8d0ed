"""Why Slack did not give something, in words for the model."""

import math

from src.slack.api.client import SlackError


def cause(error: SlackError) -> str:
    if error.code == "ratelimited":
        return f"Slack's rate limit, which lifts in {math.ceil(error.retry_after) or 60} s"
    return f"an outage at Slack ({error.code})" if error.retryable else f"Slack ({error.code})"


def explanation(error: SlackError) -> str:
    if error.retryable:
        return f"Not read, because of {cause(error)}. That says nothing about what is there."
    hint = " Invite the bot to that channel first." if error.code == "not_in_channel" else ""
    return f"Slack refused ({error.code}).{hint}"
