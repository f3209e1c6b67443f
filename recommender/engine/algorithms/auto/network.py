"""A small neural network. It is smooth where trees are stepped, and needs fewer examples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recommender.engine.algorithms.auto.examples import Examples
from recommender.engine.data import Floats

_MEMBERS = 2
_HIDDEN = 48
_EPOCHS = 8
_FEWEST_STEPS = 300
_BATCH = 64  # lessons
_RATE = 0.004
_DECAY = 0.5
_NOISE = 0.2
_LIMIT = 6  # standard deviations


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer and a direct path, on the standardised `arcsinh` of each feature."""

    scale: Floats  # by feature, as a column; so are the next two
    mean: Floats
    gain: Floats
    hidden: Floats  # by unit and feature
    bias: Floats  # by unit, as a column
    output: Floats  # by unit
    direct: Floats  # by feature

    @classmethod
    def fit(cls, examples: Examples) -> Self:
        """The mean of a few networks from different starts, which is one wider network."""
        random = np.random.default_rng(0)
        members = [cls._untrained(examples.features, random) for _ in range(_MEMBERS)]
        batches = [
            (members[0]._inputs(batch.features.T), batch) for batch in examples.batches(_BATCH, random)
        ]
        for member in members:
            member._train(batches, random)
        return replace(
            members[0],
            hidden=np.vstack([member.hidden for member in members]),
            bias=np.vstack([member.bias for member in members]),
            output=np.hstack([member.output for member in members]) / _MEMBERS,
            direct=np.mean([member.direct for member in members], 0),
        )

    def _train(self, batches: list[tuple[Floats, Examples]], random: np.random.Generator) -> None:
        """Adam with weight decay and noisy inputs, at a rate that falls to zero."""
        noise = _NOISE * random.standard_normal(2 * max(inputs.size for inputs, _ in batches), np.float32)
        weights = self.hidden, self.bias, self.output, self.direct
        moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]
        epochs = max(_EPOCHS, _FEWEST_STEPS // len(batches))
        schedule = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)]).tolist()
        for step, number in enumerate(schedule, 1):
            inputs, batch = batches[number]
            jitter = noise[random.integers(len(noise) // 2) :][: inputs.size].reshape(inputs.shape)
            rate = _RATE * min(1, 2 * (1 - step / len(schedule)))
            gradients = self._gradients(inputs + jitter, batch)
            for weight, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
                weight -= rate * (direction + _DECAY * weight)

    def predict(self, features: Floats) -> Floats:
        """A score for each column of `features`."""
        return self._forward(self._inputs(features))[0]

    @classmethod
    def _untrained(cls, features: Floats, random: np.random.Generator) -> Self:
        sample = features[:: 1 + len(features) // 20_000].T
        # Below its scale a feature counts linearly, and above it logarithmically.
        scale = np.array(
            [[1 / np.quantile(row[row > 1e-9], 0.25) if row.max() > 1e-9 else 1] for row in abs(sample)],
            np.float32,
        )
        squashed = np.arcsinh(sample * scale)
        spread = squashed.std(1, keepdims=True)
        return cls(
            scale,
            squashed.mean(1, keepdims=True),
            (spread > 1e-3) / (spread + 1e-9),
            random.standard_normal((_HIDDEN, len(sample)), np.float32) * (0.5 / len(sample) ** 0.5),
            np.zeros((_HIDDEN, 1), np.float32),
            random.standard_normal(_HIDDEN, np.float32) * 0.05,
            np.zeros(len(sample), np.float32),
        )

    def _inputs(self, features: Floats) -> Floats:
        inputs = np.arcsinh(features * self.scale, order="C")
        inputs -= self.mean
        inputs *= self.gain
        return inputs.clip(-_LIMIT, _LIMIT, out=inputs)

    def _forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        units = np.maximum(self.hidden @ inputs + self.bias, 0)
        return self.output @ units + self.direct @ inputs, units

    def _gradients(self, inputs: Floats, batch: Examples) -> tuple[Floats, ...]:
        score, units = self._forward(inputs)
        error = batch.expected(score) - batch.gain
        passed, output = (units > 0) * error, self.output[:, None]
        return (
            passed @ inputs.T * output,
            passed.sum(1, keepdims=True) * output,
            units @ error,
            inputs @ error,
        )
