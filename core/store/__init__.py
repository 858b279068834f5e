"""A project's folder: the corpus, the history of people's work, its backups, and the published runs."""
