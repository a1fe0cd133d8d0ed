"""Ask the agent from a terminal: `python localtest.py "What time is it in Seoul?"`."""

import sys

from src.cli import ask

if __name__ == "__main__":
    sys.exit(ask.main(sys.argv[1:]))
