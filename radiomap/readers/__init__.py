"""Logs in, `Log` out."""
