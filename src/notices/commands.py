"""What `/ai` says."""

NOTICES: dict[str, tuple[str, str]] = {}
