"""A picture measured at a fraction of its pixels, and brought back by VAMP."""
