"""The pages' plots, each a pure function of results."""
