"""Workbooks and other tables: cells as the person sees them, and nothing left out or converted."""
