"""What every layer shares: records, text, errors, and putting files in place whole."""
