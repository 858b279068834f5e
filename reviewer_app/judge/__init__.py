"""The Judge workspace."""
