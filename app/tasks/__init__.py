"""What can be asked of the worker: the concrete calculations, experiments and jobs."""
