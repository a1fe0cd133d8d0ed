"""Slack's Web API, and its objects as typed values."""
