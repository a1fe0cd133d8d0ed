"""One turn of the agent, the same for Slack and the terminal."""
