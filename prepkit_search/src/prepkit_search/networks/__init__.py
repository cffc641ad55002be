"""Neural networks as end models. Only `models` can be imported without torch."""
