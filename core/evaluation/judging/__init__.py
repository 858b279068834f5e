"""Manual evaluation: pooling the runs' top facts, judging them blind, and the results."""
