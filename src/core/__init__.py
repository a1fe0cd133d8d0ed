"""Plain data and pure functions: messages, history, files, people and links."""
