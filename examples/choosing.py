"""The experiments behind docs/choosing.md. `python examples/choosing.py FOLDER` draws them.

Each takes Matplotlib axes, and returns the figures that its claim rests on.
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib import pyplot

import fastact as fa

CORNERS = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
STYLES = ("-", "--", ":")


def corners(ax, points, labels):
    for label, face in ((0, "white"), (1, "black")):
        ax.scatter(*points[labels == label].T, 90, face, edgecolors="black", zorder=3, label=label)


def collapse(left, right):
    """How far three layers are from the best single matrix."""
    rng, misfit = np.random.default_rng(3), {}
    weights, ticks = rng.normal(1.2 * np.eye(2), 0.25, (3, 2, 2)), np.linspace(-1, 1, 41)
    plane = np.stack(np.meshgrid(ticks, ticks), axis=-1)
    for f, ax in ((fa.linear, left), (fa.tanh, right)):
        h = f(f(f(plane @ weights[0]) @ weights[1]) @ weights[2])
        x, y = plane.reshape(-1, 2), h.reshape(-1, 2)
        misfit[f.__name__] = abs(x @ np.linalg.lstsq(x, y)[0] - y).max()
        for lines in (h[::4], h[:, ::4].swapaxes(0, 1)):
            ax.plot(*lines.T, color="black", linewidth=0.7)
        ax.set_title(f"a grid after three {f.__name__} layers")
    return misfit


def step_logic(left, right):
    """The outputs of two step units, and their gradients in the weights."""
    found = {}
    for name, threshold, ax in (("AND", 1.5, left), ("OR", 0.5, right)):
        z = CORNERS @ [1, 1]
        y = fa.step(z, threshold)
        found[name] = y.tolist(), (fa.step.backward(1, x=z, threshold=threshold) @ CORNERS).tolist()
        corners(ax, CORNERS, y)
        ax.axline((0, threshold), slope=-1, color="black")
        ax.set(title=f"{name}: step(a + b, {threshold})", xlabel="a", ylabel="b")
        ax.set(xlim=(-0.3, 1.3), ylim=(-0.3, 1.3))
    right.legend(title="output", loc="center right")
    return found


def xor(left, right):
    """How many corners a perceptron gets right, before a relu layer and after it."""
    labels, right_answers = np.array([0, 1, 1, 0]), []
    warped = fa.relu(CORNERS @ np.ones((2, 2)), bias=[0, -1])
    for points, ax, title in ((CORNERS, left, "XOR"), (warped, right, "after a relu layer")):
        features, weights = np.c_[points, np.ones(4)], np.zeros(3)
        for _ in range(200):
            weights += (labels - fa.step(features @ weights, at_threshold=0.5)) @ features
        right_answers.append(int((fa.step(features @ weights) == labels).sum()))
        corners(ax, points, labels)
        ax.set_title(title)
    x = np.array([-0.2, 2.2])
    right.plot(x, -(weights[0] * x + weights[2]) / weights[1], color="black")
    left.set(xlabel="a", ylabel="b")
    right.set(xlabel="relu(a + b)", ylabel="relu(a + b - 1)")
    left.legend(title="output", loc="center")
    return right_answers


def deep(f, depth, gain):
    """Each layer's weights, input to f and output, for standard normal data."""
    rng = np.random.default_rng(0)
    h = rng.normal(size=(200, 256))
    for weights in rng.normal(0, gain / 16, (depth, 256, 256)):
        z = h @ weights
        yield weights, z, (h := f(z))


def gradients(ax):
    """The gradient's size after 30 layers, over its size at the output."""
    found = {}
    for (f, gain), style in zip(
        [(fa.relu, 2**0.5), (fa.tanh, 1), (fa.sigmoid, 1)], STYLES, strict=True
    ):
        g, sizes = np.random.default_rng(1).normal(size=(200, 256)), [1.0]
        for weights, z, _ in reversed(list(deep(f, 30, gain))):
            g = f.backward(g, x=z) @ weights.T
            sizes.append(g.std())
        found[f.__name__] = sizes[-1]
        ax.semilogy(sizes, style, color="black", label=f.__name__)
    ax.set(xlabel="layers from the output", ylabel="size of the gradient")
    ax.legend()
    return found


def dying(left, right):
    """100 units each fit a target of their own. The first 10 steps are far too large.

    Returns the share of units that are off on every sample, at its worst and last, and the loss.
    """
    found = {}
    for f, style in zip((fa.relu, fa.leaky_relu), STYLES, strict=False):
        rng = np.random.default_rng(0)
        x = np.c_[rng.uniform(-1, 1, (200, 4)), np.ones(200)]
        targets = abs(x @ rng.normal(1, 0.3, (5, 100)))
        weights, off, losses = rng.normal(0, 0.3, (5, 100)), [], []
        weights[-1] = 0.1
        for step in range(2000):
            z = x @ weights
            y, slope = f.value_and_grad(z)
            off.append((z <= 0).all(axis=0).mean())
            losses.append(np.mean((y - targets) ** 2))
            weights -= (5 if step < 10 else 0.8) * x.T @ ((y - targets) * slope) / len(x)
        found[f.__name__] = max(off), off[-1], losses[-1]
        left.plot(off, style, color="black", label=f.__name__)
        right.semilogy(losses, style, color="black")
    left.set(xlabel="step", ylabel="share of units always off")
    right.set(xlabel="step", ylabel="loss")
    left.legend()
    return found


def self_normalising(left, right):
    """Each layer's mean and variance, through 50 layers."""
    found = {}
    for f, style in zip((fa.selu, fa.elu, fa.relu), STYLES, strict=True):
        found[f.__name__] = means, variances = np.array(
            [(h.mean(), h.var()) for *_, h in deep(f, 50, 1)]
        ).T
        left.plot(means, style, color="black", label=f.__name__)
        right.plot(variances, style, color="black")
    left.set(xlabel="layer", ylabel="mean")
    right.set(xlabel="layer", ylabel="variance")
    left.legend()
    return found


def main(folder):
    found = {}
    for experiment in (collapse, step_logic, xor, gradients, dying, self_normalising):
        panels = experiment.__code__.co_argcount
        figure = pyplot.figure(figsize=(7.5, 3.2), layout="constrained")
        found[experiment.__name__] = experiment(*figure.subplots(1, panels, squeeze=False)[0])
        figure.savefig(Path(folder, f"{experiment.__name__}.png"), dpi=90)
    fa.plot().savefig(Path(folder, "gallery.png"), dpi=70)
    pyplot.close("all")
    return found


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else ".")
