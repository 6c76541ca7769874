"""Scores against a gold list, their significance, and the papers' tables."""
