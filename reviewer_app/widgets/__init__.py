"""Small widgets and helpers that draw what they are given."""
