"""The model's Markdown, made fit and safe for Slack. Pure: nothing here calls Slack."""

from src.slack.markdown.mrkdwn import escape, mentioned, notification, plain
from src.slack.markdown.pages import Pages
from src.slack.markdown.preview import steady, with_cursor
from src.slack.markdown.rich_text import rich_text

__all__ = [
    "Pages",
    "escape",
    "mentioned",
    "notification",
    "plain",
    "rich_text",
    "steady",
    "with_cursor",
]
