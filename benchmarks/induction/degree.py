"""How often each rule recovers the true degree of a polynomial, by sample size and noise."""

import numpy as np
from numpy.polynomial import legendre, polynomial

from benchmarks.harness import options, print_table
from typica.induction import PolynomialMDL

RULES = ["two-part MDL", "MML", "AIC", "BIC", "leave-one-out"]


def choices(x, y):
    model, count = PolynomialMDL(10).fit(x, y), len(x)
    basis = np.linalg.qr(legendre.legvander(x, len(model.total_bits_) - 1))[0]
    residuals = y[:, None] - np.cumsum(basis * (y @ basis), axis=1)
    fit, size = count * np.log((residuals**2).sum(axis=0)), np.arange(basis.shape[1])
    left_out = ((residuals / (1 - np.cumsum(basis**2, axis=1) + 1e-12)) ** 2).sum(axis=0)
    peers = [fit + 2 * size, fit + np.log(count) * size, left_out]
    return [model.degrees_["mdl"], model.degrees_["mml"], *map(np.argmin, peers)]


def main():
    given, rng, rows = options(__doc__, trials=200), np.random.default_rng(0), []
    for count in (15, 30, 100, 1000):
        for noise in (0.02, 0.1, 0.5):
            right = []
            for trial in range(given.trials):
                degree, x = rng.integers(7), rng.uniform(-1, 1, count)
                # Half have even weight on every order; in half the high orders are faint.
                curve = (legendre.legval, polynomial.polyval)[trial % 2]
                y = curve(x, rng.normal(size=degree + 1)) + rng.normal(0, noise, count)
                right.append(np.equal(choices(x, y), degree))
            rows.append([count, noise, *np.mean(right, axis=0)])
    print_table(["points", "noise", *RULES], [*rows, ["all", "", *np.mean(rows, axis=0)[2:]]])


if __name__ == "__main__":
    main()
