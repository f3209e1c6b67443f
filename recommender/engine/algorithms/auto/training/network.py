"""Fits the neural network to the softmax loss."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from recommender.engine.algorithms.auto.ranking.linear import signals
from recommender.engine.algorithms.auto.ranking.network import FeatureScaler, Network
from recommender.engine.algorithms.auto.training.example_file import ExampleFile
from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.data import Floats

_ENSEMBLE_SIZE = 2
_HIDDEN_UNITS = 48
_EPOCHS = 8
_MIN_STEPS = 100
_BATCH_QUERIES = 64
_LEARNING_RATE = 0.004
_WEIGHT_DECAY = 0.5
_INPUT_NOISE = 0.1  # standard deviations
_SCALER_SAMPLE = 20_000  # rows


class _Batch(NamedTuple):
    examples: Examples  # with scaled features
    linear_scores: Floats  # (rows,)

    @property
    def inputs(self) -> Floats:
        """The scaled features, in the shape (features, rows)."""
        return self.examples.features.T


def fit_network(examples: ExampleFile, linear_weights: Floats, shrinkage: float) -> Network:
    """Returns a network that corrects the linear model, with its output multiplied by `shrinkage`.

    It is the mean of a few networks with different initial weights, stored as one wider network.
    """
    random = np.random.default_rng(0)
    scaler = _fit_scaler(_sample_rows(examples))
    members = [_initial_network(scaler, random) for _ in range(_ENSEMBLE_SIZE)]
    batches = []
    for batch in examples.batches(_BATCH_QUERIES, random):
        features = batch.features.T
        scaled = replace(batch, features=scaler.transform(features).T)
        batches.append(_Batch(scaled, linear_weights @ signals(features)))
    for member in members:
        _train(member, batches, random)
    return Network(
        scaler,
        hidden=np.vstack([member.hidden for member in members]),
        bias=np.vstack([member.bias for member in members]),
        output=np.hstack([member.output for member in members]) * (shrinkage / _ENSEMBLE_SIZE),
        skip=np.mean([member.skip for member in members], 0) * shrinkage,
    )


def _sample_rows(examples: ExampleFile) -> Floats:
    """Returns the features of evenly spaced rows, in the shape (rows, features)."""
    step = 1 + examples.row_count // _SCALER_SAMPLE
    parts = []
    first = 0
    for chunk in examples.chunks():
        parts.append(chunk.features[first::step].copy())
        first = (first - len(chunk.features)) % step
    return np.concatenate(parts)


def _fit_scaler(features: Floats) -> FeatureScaler:
    """Scales each feature by the lower quartile of its non-zero magnitudes, then standardises it."""
    sample = features.T
    scale = np.ones((len(sample), 1), np.float32)
    for feature, magnitudes in enumerate(abs(sample)):
        non_zero = magnitudes[magnitudes > 1e-9]
        if len(non_zero):
            scale[feature] = 1 / np.quantile(non_zero, 0.25)
    compressed = np.arcsinh(sample * scale)
    deviation = compressed.std(1, keepdims=True)
    return FeatureScaler(scale, compressed.mean(1, keepdims=True), (deviation > 1e-3) / (deviation + 1e-9))


def _initial_network(scaler: FeatureScaler, random: np.random.Generator) -> Network:
    inputs = len(scaler.scale)
    return Network(
        scaler,
        hidden=random.standard_normal((_HIDDEN_UNITS, inputs), np.float32) * (0.5 / inputs**0.5),
        bias=np.zeros((_HIDDEN_UNITS, 1), np.float32),
        output=random.standard_normal(_HIDDEN_UNITS, np.float32) * 0.05,
        skip=np.zeros(inputs, np.float32),
    )


def _train(network: Network, batches: list[_Batch], random: np.random.Generator) -> None:
    """Updates the weights in place by AdamW, on noisy inputs. The rate falls to zero in the second half."""
    # Drawing noise costs more than a step does, so each step takes a random slice of one draw.
    largest_batch = max(batch.inputs.size for batch in batches)
    noise = _INPUT_NOISE * random.standard_normal(2 * largest_batch, np.float32)
    weights = network.hidden, network.bias, network.output, network.skip
    moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]
    epochs = max(_EPOCHS, _MIN_STEPS // len(batches))
    schedule = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)]).tolist()

    for step, batch_number in enumerate(schedule, 1):
        batch = batches[batch_number]
        inputs = batch.inputs
        offset = random.integers(largest_batch)
        noisy_inputs = inputs + noise[offset : offset + inputs.size].reshape(inputs.shape)
        gradients = _gradients(network, noisy_inputs, batch)
        rate = _LEARNING_RATE * min(1, 2 * (1 - step / len(schedule)))
        for weight, gradient, (mean, square) in zip(weights, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
            weight -= rate * (direction + _WEIGHT_DECAY * weight)


def _gradients(network: Network, inputs: Floats, batch: _Batch) -> tuple[Floats, ...]:
    """Returns the loss's gradients for `hidden`, `bias`, `output` and `skip`, by backpropagation."""
    scores, activations = network.forward(inputs)
    error = batch.examples.gradient(batch.linear_scores + scores)  # (rows,)
    unit_error = (activations > 0) * error  # (units, rows), before the output weights
    output = network.output[:, None]
    return (
        unit_error @ inputs.T * output,
        unit_error.sum(1, keepdims=True) * output,
        activations @ error,
        inputs @ error,
    )
