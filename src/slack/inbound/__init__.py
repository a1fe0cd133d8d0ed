"""The ways in: events, commands, clicks and scheduled runs."""
