"""Getting a corpus in and out of a project, and changing it."""
