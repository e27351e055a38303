"""Leak-free splits, metrics and comparisons."""
