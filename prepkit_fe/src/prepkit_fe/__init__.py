"""Strategies that construct features on a transformation graph."""
