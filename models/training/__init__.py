"""Fitting the methods. The only code that imports torch."""
