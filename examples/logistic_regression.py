"""Logistic regression by L-BFGS on 100,000 x 20, with scipy.special and with fastact."""

from functools import partial

import numpy as np
from scipy import optimize, special
from timing import compare

import fastact as fa


def plain_loss(z, labels):
    return (1 - labels) * z - special.log_expit(z), special.expit(z) - labels


def fused_loss(z, labels):
    return fa.sigmoid_cross_entropy.value_and_grad(z, labels, out=z)


def objective(loss, features, labels, weights):
    losses, dz = loss(features @ weights, labels)
    return losses.mean(), dz @ features / len(labels)


def main():
    rng = np.random.default_rng(0)
    # Products with a tall matrix are faster in this order.
    features, truth = np.asfortranarray(rng.normal(size=(100_000, 20))), rng.normal(size=20)
    labels = (rng.logistic(size=len(features)) < features @ truth).astype(float)
    versions = [partial(objective, loss, features, labels) for loss in (plain_loss, fused_loss)]
    plain, fused = (optimize.minimize(f, 0 * truth, jac=True, method="L-BFGS-B") for f in versions)
    difference, error = abs(plain.x - fused.x).max(), abs(fused.x - truth).max()
    print(f"loss {fused.fun:.4f} after {fused.nfev} evaluations")
    print(f"the weights are within {error:.3f} of the truth, and {difference:.0e} of each other")
    print("\none evaluation")
    compare(*(partial(f, fused.x) for f in versions), number=10)
    return difference, error


if __name__ == "__main__":
    main()
