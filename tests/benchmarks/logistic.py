"""Theory against simulation for the logistic loss: python tests/benchmarks/logistic.py"""

from dataclasses import replace

from sparsephase.solvers import simulate_regression
from sparsephase.theory import L1, Ensemble, Horseshoe, Mcp, Scad, solve_replica

USUAL, N, TRIALS = Ensemble(2, 0.1, signal_var=100, loss="logistic"), 2000, 20
CASES = (
    (L1(), USUAL, [1.5, 0.6, 0.2]),
    (Scad(a=25), USUAL, [1.5, 0.8, 0.55]),
    (Mcp(a=25), USUAL, [1.5, 0.8, 0.55]),
    (Horseshoe(a=25), USUAL, [1.5, 0.6, 0.4]),
    (Mcp(a=10, ridge=0.05), replace(USUAL, alpha=0.7, signal="binary"), [1.2, 0.6]),
    (Scad(a=40), replace(USUAL, alpha=1, signal="laplace", matrix="binary"), [1.0, 0.6]),
)
KEYS = ("eps_x", "cosine", "train_loss", "test_loss", "misclassification", "tp", "fp", "fdr")

if __name__ == "__main__":
    for seed, (penalty, ensemble, lams) in enumerate(CASES):
        rows = simulate_regression(penalty, ensemble, lam=lams, n=N, trials=TRIALS, seed=seed)
        for row, theory in zip(rows, solve_replica(penalty, ensemble, lams).rows(), strict=True):
            gaps = (f"{k} {(row[k] - theory[k]) / row[k + '_se']:+.1f}" for k in KEYS)
            where = f"{penalty.name} λ={row['lam']}, {row['converged']} converged"
            print(f"{where}; in standard errors:", *gaps, flush=True)
