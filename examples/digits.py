"""Train a small network on scikit-learn's digits, with fastact's forward and backward calls.

Needs `pip install ".[examples]"`. The data is E. Alpaydin and C. Kaynak's, from the UCI repository.
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import fastact as fa

EPOCHS, BATCH, RATE = 40, 32, 0.1


class Network:
    """64 pixels -> 128 gelu -> 64 tanh -> 10 softmax."""

    def __init__(self, rng):
        shapes = [(64, 128), (128, 64), (64, 10)]
        self.weights = [rng.normal(0, shape[0] ** -0.5, shape).astype("f4") for shape in shapes]
        self.biases = [np.zeros(shape[1], "f4") for shape in shapes]

    def forward(self, x):
        (w1, w2, w3), (b1, b2, b3) = self.weights, self.biases
        h1, slope1 = fa.gelu.value_and_grad(x @ w1, bias=b1)
        h2 = fa.tanh(h1 @ w2, bias=b2)
        return h1, slope1, h2, fa.softmax(h2 @ w3, bias=b3)

    def learn(self, x, labels):
        """One step down the gradient of the cross-entropy. Returns the loss before it."""
        h1, slope1, h2, p = self.forward(x)
        chosen = np.arange(len(x)), labels
        dp = np.zeros_like(p)
        dp[chosen] = -1 / (len(x) * p[chosen])
        dz3 = fa.softmax.backward(dp, y=p, out=dp)
        dz2 = fa.tanh.backward(dz3 @ self.weights[2].T, y=h2)
        dz1 = (dz2 @ self.weights[1].T) * slope1
        for w, b, h, dz in zip(
            self.weights, self.biases, (x, h1, h2), (dz1, dz2, dz3), strict=True
        ):
            w -= RATE * (h.T @ dz)
            b -= RATE * dz.sum(axis=0)
        return -np.log(p[chosen]).mean()


def main():
    pixels, labels = load_digits(return_X_y=True)
    x, held_x, y, held_y = train_test_split((pixels / 16).astype("f4"), labels, random_state=0)
    rng = np.random.default_rng(0)
    network = Network(rng)
    for epoch in range(1, EPOCHS + 1):
        batches = np.array_split(rng.permutation(len(x)), len(x) // BATCH)
        loss = np.mean([network.learn(x[batch], y[batch]) for batch in batches])
        if epoch % 10 == 0:
            print(f"epoch {epoch}: loss {loss:.4f}")
    accuracy = np.mean(network.forward(held_x)[-1].argmax(axis=1) == held_y)
    print(f"held-out accuracy: {accuracy:.1%} of {len(held_y)} digits")
    return accuracy


if __name__ == "__main__":
    main()
