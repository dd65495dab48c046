"""The kernels behind ``solve_path``: coordinate descent, sped up by Newton steps."""

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1
