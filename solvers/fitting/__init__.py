"""Fitting a table: standardising, following the path, and choosing a model."""
