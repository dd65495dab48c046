"""Experiments on random problems, and their summaries, all in memory."""
