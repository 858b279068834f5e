"""The use cases on an open project, which the window and the commands share."""
