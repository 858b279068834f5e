"""The queue of suspects: signals about each label, and a learner that follows the reviewer."""
