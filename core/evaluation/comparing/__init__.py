"""Comparing runs: metrics with paired intervals, slices, confusions, and their tables and figures."""
