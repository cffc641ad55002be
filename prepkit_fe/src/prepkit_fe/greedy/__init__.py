"""Greedy construction: propose thousands of features, screen them on residuals, keep a few."""
