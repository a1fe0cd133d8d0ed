"""The command line: `ask`, `doctor`, `manifest` and `serve`."""
