"""Fitting a table: standardising, following the path, and choosing a model."""

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 4
