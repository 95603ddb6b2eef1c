"""An LSTM's forward and backward pass, on slices of one packed matrix of gates."""

from functools import partial

import numpy as np
from timing import compare

import fastact as fa

STEPS, BATCH, UNITS = 30, 64, 64
# The input, forget and output gates are sigmoids, and the candidate is a tanh.
GATES, CANDIDATE = np.s_[:, : 3 * UNITS], np.s_[:, 3 * UNITS :]


class Plain:
    """Each method works in place."""

    def activate(self, z, bias):
        z += bias
        z[GATES], z[CANDIDATE] = 1 / (1 + np.exp(-z[GATES])), np.tanh(z[CANDIDATE])

    def pull_back(self, dz, y):
        dz[GATES] *= y[GATES] * (1 - y[GATES])
        dz[CANDIDATE] *= 1 - y[CANDIDATE] ** 2

    def output(self, cell, gate):
        return np.tanh(cell) * gate

    def output_backward(self, dh, cell, gate):
        squashed = np.tanh(cell)
        return dh * gate * (1 - squashed * squashed), dh * squashed


class Fused:
    def activate(self, z, bias):
        fa.sigmoid(z[GATES], bias=bias[GATES], out=z[GATES])
        fa.tanh(z[CANDIDATE], bias=bias[CANDIDATE], out=z[CANDIDATE])

    def pull_back(self, dz, y):
        fa.sigmoid.backward(dz[GATES], y=y[GATES], out=dz[GATES])
        fa.tanh.backward(dz[CANDIDATE], y=y[CANDIDATE], out=dz[CANDIDATE])

    output, output_backward = fa.gated(fa.tanh), fa.gated(fa.tanh).backward


def loss_and_gradient(version, inputs, bias, weights):
    """Half the squared size of the last output, and its gradient in the recurrent weights."""
    h = cell = np.zeros((BATCH, UNITS), weights.dtype)
    tape = []
    for step in inputs:
        z = h @ weights
        z += step
        version.activate(z, bias)
        admit, forget, emit, candidate = np.hsplit(z, 4)
        previous, cell = cell, forget * cell + admit * candidate
        tape.append((h, z, previous, cell))
        h = version.output(cell, emit)

    loss, dh, dcell, dweights = (h * h).sum() / 2, h, 0, 0
    for h, y, previous, cell in reversed(tape):
        admit, forget, emit, candidate = np.hsplit(y, 4)
        through_output, demit = version.output_backward(dh, cell, emit)
        dcell = dcell + through_output
        dz = np.hstack([dcell * candidate, dcell * previous, demit, dcell * admit])
        version.pull_back(dz, y)
        dweights, dh, dcell = dweights + h.T @ dz, dz @ weights.T, dcell * forget
    return loss, dweights


def main():
    rng = np.random.default_rng(0)
    inputs, bias = rng.normal(size=(STEPS, BATCH, 4 * UNITS)), rng.normal(size=(1, 4 * UNITS))
    weights, direction = rng.normal(0, UNITS**-0.5, (2, UNITS, 4 * UNITS))
    plain, fused = (partial(loss_and_gradient, v, inputs, bias) for v in (Plain(), Fused()))
    gradient = fused(weights)[1]
    difference = abs(gradient - plain(weights)[1]).max()
    above, below = (fused(weights + step * direction)[0] for step in (1e-5, -1e-5))
    error = abs((above - below) / 2e-5 / np.vdot(gradient, direction) - 1)
    print(f"the two versions' gradients differ by {difference:.0e}")
    print(f"a finite difference agrees with them to {error:.0e}\n\nforward and backward")
    compare(partial(plain, weights), partial(fused, weights), number=3)
    return difference, error


if __name__ == "__main__":
    main()
