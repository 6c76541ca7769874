"""How far a difference between scores can be trusted."""

import math

import numpy as np


def bootstrap_interval(values: np.ndarray, draws: int = 1000) -> tuple[float, float]:
    """The 95% interval of the mean. The draws are seeded, so it never changes."""
    random = np.random.default_rng(0)
    means = [random.choice(values, len(values)).mean() for _ in range(draws)]
    low, high = np.percentile(means, [2.5, 97.5])
    return float(low), float(high)


def paired_t_test(a: np.ndarray, b: np.ndarray) -> float:
    """The two-sided p-value of Student's test on the same terms under two systems."""
    differences = a - b
    if len(a) < 2 or not differences.any():
        return 1.0
    freedom = len(a) - 1
    # With t = sqrt(freedom) * tan(angle), the density is proportional to a power of the cosine.
    angle = math.atan2(abs(differences.mean()), differences.std())

    def area(start: float) -> float:
        angles = np.linspace(start, math.pi / 2, 100_001)
        return float(np.trapezoid(np.cos(angles) ** (freedom - 1), angles))

    return area(angle) / area(0)
