"""An additive model, which learns a shape for each column and hands it to a linear model."""
