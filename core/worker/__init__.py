"""The process that does a job. Each kind of job has a module with `perform`, and a row in `main.MODULES`.

A module imports the engine lazily and reports progress before its first use, which takes seconds.
"""
