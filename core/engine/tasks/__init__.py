"""The engine's side of each job."""
