"""Thin scripts over `tests/stack`. `docs/performance.md` has their method and results."""
