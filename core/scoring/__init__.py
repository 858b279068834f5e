"""Scoring a run against one named kind of label."""
