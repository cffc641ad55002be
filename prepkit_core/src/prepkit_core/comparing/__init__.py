"""Several strategies and plain boosting, scored on the same splits."""
