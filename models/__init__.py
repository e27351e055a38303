"""Positioning methods: arrays in, arrays out. Locating needs NumPy alone."""
