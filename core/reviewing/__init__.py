"""Deciding labels: queues, bulk and blind decisions, and what a run says of a sentence."""
