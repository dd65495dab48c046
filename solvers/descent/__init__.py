"""The kernels behind ``solve_path``: coordinate descent, sped up by Newton steps."""
