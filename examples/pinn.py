"""A tanh network learns u'' + u = 0 with u(0) = 0 and u'(0) = 1, whose solution is sin.

Each layer carries u, u' and u'' forwards, so training needs tanh's third derivative. In the fused
version that chain rule is one loop, with fastact inlined.
"""

from functools import partial
from itertools import pairwise

import numba
import numpy as np
from scipy import optimize
from threadpoolctl import threadpool_limits
from timing import compare

import fastact as fa

WIDTHS = (1, 24, 24, 1)
POINTS = np.linspace(0, 2 * np.pi, 1024)


def carried(t, t1, t2, z1, z2):
    return t, t1 * z1, t2 * z1 * z1 + t1 * z2


def pulled_back(t1, t2, t3, z1, z2, g, g1, g2):
    bend = t2 * z1
    return g * t1 + g1 * bend + g2 * (t3 * z1 * z1 + t2 * z2), g1 * t1 + 2 * g2 * bend, g2 * t1


def plain_forward(z):
    """Also returns what the backward pass needs."""
    t = np.tanh(z[0])
    t1 = 1 - t * t
    t2 = -2 * t * t1
    return np.array(carried(t, t1, t2, z[1], z[2])), (z, t1, t2)


def plain_backward(saved, g):
    z, t1, t2 = saved
    return np.array(pulled_back(t1, t2, t1 * (4 - 6 * t1), z[1], z[2], *g))


carried_at, pulled_back_at = numba.njit(carried), numba.njit(pulled_back)


@numba.njit
def fused_forward(z):
    result = np.empty_like(z)
    a, flat = result.reshape(3, -1), z.reshape(3, -1)
    for i in range(flat.shape[1]):
        t, t1, t2 = fa.tanh.value_and_grad(flat[0, i], order=2)
        a[0, i], a[1, i], a[2, i] = carried_at(t, t1, t2, flat[1, i], flat[2, i])
    return result, flat


@numba.njit
def fused_backward(z, gradient):
    result = np.empty_like(gradient)
    dz, g = result.reshape(3, -1), gradient.reshape(3, -1)
    for i in range(z.shape[1]):
        _, t1, t2, t3 = fa.tanh.value_and_grad(z[0, i], order=3)
        found = pulled_back_at(t1, t2, t3, z[1, i], z[2, i], g[0, i], g[1, i], g[2, i])
        dz[0, i], dz[1, i], dz[2, i] = found
    return result


def layers_of(parameters):
    """Each a matrix of weights, with the biases as its last row."""
    shapes = [(fan_in + 1, fan_out) for fan_in, fan_out in pairwise(WIDTHS)]
    parts = np.split(parameters, np.cumsum([rows * columns for rows, columns in shapes]))
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)]


def network(forward, layers):
    """u, u' and u'' at each point, and each layer's input and saved values."""
    a, saved, tape = np.array([POINTS - np.pi, POINTS**0, 0 * POINTS])[..., None], None, []
    for layer in layers:
        tape.append((a, saved))
        z = np.dot(a.reshape(-1, a.shape[-1]), layer[:-1]).reshape(3, len(POINTS), -1)
        z[0] += layer[-1]
        a, saved = (z, None) if layer is layers[-1] else forward(z)
    return a[..., 0], tape


def objective(forward, backward, parameters):
    layers = layers_of(parameters)
    (u, u1, u2), tape = network(forward, layers)
    residual, start = u2 + u, np.array([u[0], u1[0] - 1])
    g = np.outer([2, 0, 2], residual / len(POINTS))
    g[:2, 0] += 2 * start
    gradients = []
    for layer, (a, saved) in zip(layers[::-1], tape[::-1], strict=True):
        g = g.reshape(-1, layer.shape[1])
        gradients[:0] = a.reshape(len(g), -1).T @ g, np.ones(len(POINTS)) @ g[: len(POINTS)]
        if saved is not None:
            g = backward(saved, np.dot(g, layer[:-1].T).reshape(a.shape))
    return np.mean(residual**2) + start @ start, np.concatenate(gradients, axis=None)


def main():
    count = sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(WIDTHS))
    initial = np.random.default_rng(0).normal(0, 0.3, count)
    plain = partial(objective, plain_forward, plain_backward)
    fused = partial(objective, fused_forward, fused_backward)
    difference = abs(plain(initial)[1] - fused(initial)[1]).max()
    with threadpool_limits(1):
        fit = optimize.minimize(
            fused, initial, jac=True, method="L-BFGS-B", options={"maxiter": 500}
        )
    error = abs(network(fused_forward, layers_of(fit.x))[0][0] - np.sin(POINTS)).max()
    print(f"within {error:.1e} of sin after {fit.nit} steps")
    print(f"the two versions' gradients differ by {difference:.0e}\n\none loss and gradient")
    compare(partial(plain, fit.x), partial(fused, fit.x), number=20)
    return difference, error


if __name__ == "__main__":
    main()
