"""Recovery AMP in plain NumPy and double precision, sharing no code with the product."""

import numpy as np


def soft_threshold(r, theta):
    """η and η′ of ℓ1 with λ = 1."""
    x = np.sign(r) * np.maximum(np.abs(r) - theta, 0)
    return x, x != 0


def horseshoe(r, theta, lam=2**0.5, a=2.0):
    """η and η′ of the horseshoe with τ = 1, which is widened while θ is large."""
    a = max(a, 2 * theta)
    k = theta / a
    p = np.maximum(np.abs(r) / (a * lam), k)
    v = (p - k) * (p + k) / (p * (1 - k) + k * np.sqrt(p * p + 1 - 2 * k))
    return np.sign(r) * a * lam * v, (v > 0) / (1 + k * (v / np.sqrt(1 + v * v) - 1))


SCORES = {"l1": (soft_threshold, 1.0), "horseshoe": (horseshoe, 2**0.5)}


def recovers(A, y, x0, penalty, iterations=5000):
    """Whether it gets to a mean squared error under 1e-14. It stops as soon as it does."""
    score, lam = SCORES[penalty]
    x, z, theta = np.zeros(A.shape[1]), y, 1.2 * np.sqrt(np.mean(y**2)) / lam
    for _ in range(iterations):
        new, slopes = score(x + A.T @ z, theta)
        x, b = 0.3 * x + 0.7 * new, slopes.sum() / len(y)
        z, theta = y - A @ x + b * z, b * theta
        error = np.mean((x - x0) ** 2)
        if not 1e-14 <= error < 1e6:
            break
    return bool(error < 1e-14)
