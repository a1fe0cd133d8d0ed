"""What the bot does in Slack for a person, beyond answering."""
