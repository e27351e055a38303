"""Checks of a survey, and differences between snapshots."""
