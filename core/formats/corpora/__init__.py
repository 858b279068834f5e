"""A module for each of our corpus formats. pyproject.toml registers the `FORMAT` of each as an entry point."""
