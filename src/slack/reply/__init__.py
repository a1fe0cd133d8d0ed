"""Writing to Slack: the growing answer, its status, and private notices."""
