"""Scoring runs against one named kind of label, judging their top facts, and comparing them."""
