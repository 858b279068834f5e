"""Everything on disk in a project. Returns records, never live rows."""
