"""A Slack assistant for AWS Lambda. `docs/architecture.md` explains the shape."""
