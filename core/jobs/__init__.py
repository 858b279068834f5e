"""Descriptions of long work, and starting a worker process for it."""
