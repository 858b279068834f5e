"""Arrays in, numbers out: metrics, noise flags and dependency paths. No torch and no SQL."""
