"""Sentence embeddings from all-MiniLM-L6-v2 in NumPy, with and without fastact.

The two versions differ only in gelu and softmax. Needs `pip install ".[examples]"`, and downloads
90 MB of weights from Hugging Face the first time.
"""

from functools import partial

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy import special
from timing import compare
from tokenizers import Tokenizer

import fastact as fa

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LAYERS, HEADS = 6, 12
SENTENCES = [
    "The cat slept all afternoon on the warm windowsill.",
    "A kitten was dozing in the sun by the window.",
    "The central bank raised interest rates again this quarter.",
    "Borrowing became more expensive after the latest monetary decision.",
    "Knead the dough, then leave it to rise for an hour.",
    "Bread needs time to prove before it goes into the oven.",
    "The telescope found water vapour around a distant planet.",
    "Astronomers detected signs of an atmosphere on another world.",
]


def plain_gelu(z, bias):
    z += bias
    return 0.5 * z * (1 + special.erf(z * 0.5**0.5))


def plain_softmax(scores, scale, mask):
    return special.softmax(scores * scale + mask, axis=-1)


def fused_gelu(z, bias):
    return fa.gelu(z, bias=bias, out=z)


def fused_softmax(scores, scale, mask):
    return fa.softmax(scores, scale=scale, bias=mask, out=scores)


class Encoder:
    """BERT, with mean pooling. Activations are (sentences * tokens, features)."""

    def __init__(self, weights, gelu, softmax):
        self.weights, self.gelu, self.softmax = weights, gelu, softmax

    def __call__(self, ids, present):
        tables = (
            f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position", "token_type")
        )
        words, positions, types = (self.weights[name] for name in tables)
        h = (words[ids] + positions[: ids.shape[1]] + types[0]).reshape(ids.size, -1)
        h = self.normalised(h, "embeddings")
        mask = np.where(present, 0, -np.inf).astype(h.dtype)[:, None, None, :]
        for index in range(LAYERS):
            layer = f"encoder.layer.{index}"
            h = self.merged(h, self.attention(h, mask, layer), f"{layer}.attention.output")
            h = self.merged(h, self.expanded(h, f"{layer}.intermediate.dense"), f"{layer}.output")
        pooled = (h.reshape(*ids.shape, -1) * present[..., None]).sum(axis=1)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)

    def attention(self, h, mask, layer):
        by_head = (len(mask), mask.shape[-1], HEADS, -1)
        query, key, value = (
            self.dense(h, f"{layer}.attention.self.{part}").reshape(by_head).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        attention = self.softmax(query @ key.mT, query.shape[-1] ** -0.5, mask)
        return (attention @ value).swapaxes(1, 2).reshape(h.shape)

    def expanded(self, h, name):
        return self.gelu(h @ self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"])

    def merged(self, h, update, name):
        total = self.dense(update, f"{name}.dense")
        total += h
        return self.normalised(total, name)

    def dense(self, h, name):
        z = h @ self.weights[f"{name}.weight"].T
        z += self.weights[f"{name}.bias"]
        return z

    def normalised(self, h, name):
        h -= h.mean(axis=1, keepdims=True)
        h *= (np.vecdot(h, h)[:, None] / h.shape[1] + 1e-12) ** -0.5
        h *= self.weights[f"{name}.LayerNorm.weight"]
        h += self.weights[f"{name}.LayerNorm.bias"]
        return h


def main():
    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    # This model's tokenizer pads every text to 128 tokens.
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    # Repeated, so that most tokens are real and the rest are masked.
    encoded = tokenizer.encode_batch([" ".join([sentence] * 8) for sentence in SENTENCES])
    ids = np.array([text.ids for text in encoded])
    present = np.array([text.attention_mask for text in encoded], bool)

    plain = partial(Encoder(weights, plain_gelu, plain_softmax), ids, present)
    fused = partial(Encoder(weights, fused_gelu, fused_softmax), ids, present)
    embeddings = fused()
    difference = abs(embeddings - plain()).max()

    similarity = embeddings @ embeddings.T
    np.fill_diagonal(similarity, -1)
    nearest = similarity.argmax(axis=1)
    for index in range(0, len(SENTENCES), 2):
        print(f"{SENTENCES[index]}\n    nearest: {SENTENCES[nearest[index]]}")
    print(f"\n{len(ids)} x {ids.shape[1]} tokens, one thread")
    compare(plain, fused)
    print(f"largest difference between their embeddings: {difference:.1e}")
    return difference, nearest


if __name__ == "__main__":
    main()
