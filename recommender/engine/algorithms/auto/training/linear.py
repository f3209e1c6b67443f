"""Fits the linear model to the softmax loss."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from recommender.engine.algorithms.auto.ranking.linear import signals
from recommender.engine.algorithms.auto.training.example_file import ExampleFile
from recommender.engine.algorithms.auto.training.examples import Examples
from recommender.engine.data import Floats

_PRIOR_PRECISION = 2.0  # the inverse of each weight's variance between shops
_MAX_ITERATIONS = 30


def fit_linear(file: ExampleFile, prior_weights: Floats, customer_count: int) -> Floats:
    """Returns the most probable weights, given the examples and a Gaussian prior around `prior_weights`.

    One customer's queries are not independent, so all examples together count as `customer_count`
    observations. A few customers move the weights a little, and many outweigh the prior.
    """
    examples = Examples.joined([_with_signals(chunk) for chunk in file.chunks()])
    inputs = examples.features.T
    evidence = customer_count / len(examples.lengths)

    def objective(weights: Floats) -> tuple[float, Floats]:
        scores = weights.astype(np.float32) @ inputs
        shift = weights - prior_weights
        loss = evidence * examples.loss(scores) + _PRIOR_PRECISION * float(shift @ shift) / 2
        gradient = evidence * (inputs @ examples.gradient(scores)) + _PRIOR_PRECISION * shift
        return loss, gradient

    options = {"maxiter": _MAX_ITERATIONS}
    return minimize(objective, prior_weights, jac=True, method="L-BFGS-B", options=options).x.astype(
        np.float32
    )


def _with_signals(examples: Examples) -> Examples:
    """Returns the examples with the linear model's few signals in place of all the features."""
    return replace(examples, features=signals(examples.features.T).T)
