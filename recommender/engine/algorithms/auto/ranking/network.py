"""A small multilayer perceptron that scores candidates."""

from dataclasses import dataclass

import numpy as np

from recommender.engine.data import Floats

_MAX_DEVIATIONS = 6


@dataclass(frozen=True, eq=False)
class FeatureScaler:
    """Standardises the `arcsinh` of each feature, which is linear near zero and logarithmic beyond."""

    scale: Floats  # (features, 1)
    mean: Floats  # (features, 1)
    inverse_deviation: Floats  # (features, 1); zero for a feature that never varied

    def transform(self, features: Floats) -> Floats:
        inputs = np.arcsinh(features * self.scale, order="C")
        inputs -= self.mean
        inputs *= self.inverse_deviation
        return inputs.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS, out=inputs)


@dataclass(frozen=True, eq=False)
class Network:
    """One hidden layer of rectified linear units, beside a linear skip connection."""

    scaler: FeatureScaler
    hidden: Floats  # (units, features)
    bias: Floats  # (units, 1)
    output: Floats  # (units,)
    skip: Floats  # (features,)

    def predict(self, features: Floats) -> Floats:
        """Returns a score for each column of `features`."""
        scores, _ = self.forward(self.scaler.transform(features))
        return scores

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Returns the scores of scaled inputs, and the hidden layer of shape (units, candidates)."""
        activations = np.maximum(self.hidden @ inputs + self.bias, 0)
        return self.output @ activations + self.skip @ inputs, activations
