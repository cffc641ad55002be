"""Operators that make a new feature from others. Each is finite on any input."""
