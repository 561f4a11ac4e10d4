"""Checks: how a template states them, and what they come to."""
