"""Checkpoints. A search is deterministic, so a resumed one replays and skips its slow steps."""
