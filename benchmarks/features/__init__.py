"""Suites for strategies that construct features."""
