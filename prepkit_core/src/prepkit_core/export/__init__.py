"""A recipe as expressions of a few primitives, and those in other languages."""
