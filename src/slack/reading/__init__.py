"""Slack as the model reads it, as far as the audience may see."""
