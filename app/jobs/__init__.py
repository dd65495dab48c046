"""Background work: a client asks, one coordinator queues, and worker processes compute."""
