"""The benchmark: see doc/performance.md."""
