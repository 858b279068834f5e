"""Arrays in, figures out: curves, intervals, agreement, noise flags and dependency paths."""
