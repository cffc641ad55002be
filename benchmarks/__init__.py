"""Benchmark suites; docs/benchmarks.md gives their methods and results."""
