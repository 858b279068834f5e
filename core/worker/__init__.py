"""The process that does a job."""
