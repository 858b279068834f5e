"""Models and parsers. The only package that loads torch or spaCy, and only a worker process loads it."""
