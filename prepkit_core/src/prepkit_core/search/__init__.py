"""What every strategy shares: the task, the space, comparisons, and the run around a search."""
