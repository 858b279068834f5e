"""What a run learns from and what it says, without loading torch."""
