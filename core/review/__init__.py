"""Deciding labels: queues, bulk and blind decisions, files of decisions, and undo."""
