"""Stands in for ``sparsephase.app.tasks``."""
