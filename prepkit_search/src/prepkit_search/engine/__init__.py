"""The differentiable search. Importing any module here imports torch."""
