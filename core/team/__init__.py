"""Several annotators with no server: packets of work, merging, and agreement."""
