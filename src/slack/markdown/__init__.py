"""The model's Markdown, made fit and safe for Slack. Pure: nothing here calls Slack."""

from src.slack.markdown.mrkdwn import escape, notification, plain
from src.slack.markdown.pages import Pages
from src.slack.markdown.preview import steady, with_cursor

__all__ = ["Pages", "escape", "notification", "plain", "steady", "with_cursor"]
