"""Algorithms that run on one problem: AMP, coordinate descent and cross-validation."""
