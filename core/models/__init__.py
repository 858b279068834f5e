"""What is known of models and runs without loading torch."""
