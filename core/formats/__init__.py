"""Reading and writing users' files. The corpus formats are in `corpora`, and the rest is what they share."""
