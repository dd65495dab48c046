"""The toys have no kernels."""

STAGES = dict.fromkeys(["theory", "solvers", "rest"], lambda penalty: None)
