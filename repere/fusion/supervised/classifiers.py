"""Fitted binary classifiers as plain arrays, so that loading one needs neither pickle nor scikit-learn."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit


@dataclass(frozen=True)
class TreeEnsemble:
    """Decision trees whose leaf values are summed. The nodes of all trees share one set of arrays."""

    roots: np.ndarray  # (trees,) node indices
    feature_indices: np.ndarray  # (nodes,)
    thresholds: np.ndarray  # (nodes,)
    children: np.ndarray  # (nodes, 2); both children of a leaf are the leaf itself
    values: np.ndarray  # (nodes,)
    is_logistic: bool = False  # whether the leaf values sum to log-odds instead of a probability

    def find_leaves(self, features: np.ndarray) -> np.ndarray:
        """Return the leaf that each row of `features` reaches in each tree, of shape (rows, trees)."""
        nodes = np.tile(self.roots, (len(features), 1))
        row_indices = np.arange(len(features))[:, None]
        while True:
            is_right_child = features[row_indices, self.feature_indices[nodes]] > self.thresholds[nodes]
            nodes, parents = self.children[nodes, is_right_child.astype(int)], nodes
            if np.array_equal(nodes, parents):
                return nodes

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Return the probability of the positive class for each row of `features`."""
        leaf_sums = self.values[self.find_leaves(features)].sum(1)
        return expit(leaf_sums) if self.is_logistic else leaf_sums


@dataclass(frozen=True)
class NaiveBayesTree:
    """One decision tree with a Gaussian naive Bayes classifier in each leaf."""

    tree: TreeEnsemble
    log_priors: np.ndarray  # (nodes, 2)
    means: np.ndarray  # (nodes, 2, features)
    variances: np.ndarray  # (nodes, 2, features)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Return the probability of the positive class for each row of `features`."""
        leaves = self.tree.find_leaves(features)[:, 0]
        variances = self.variances[leaves]
        deviances = (features[:, None] - self.means[leaves]) ** 2 / variances + np.log(variances)
        return expit((self.log_priors[leaves] - deviances.sum(-1) / 2) @ [-1, 1])


@dataclass(frozen=True)
class ShallowNetwork:
    """A perceptron or a radial basis function network, with one hidden layer, on standardised features."""

    mean: np.ndarray  # (features,)
    scale: np.ndarray  # (features,)
    hidden_weights: np.ndarray  # (units, features + 1): weights and bias, or centre and squared width
    output_weights: np.ndarray  # (units + 1,); the last is the bias
    is_radial: bool = False  # whether the hidden units are Gaussians instead of sigmoids

    def compute_activations(self, features: np.ndarray) -> np.ndarray:
        """Return the hidden activations for `features`, of shape (rows, units)."""
        standardised = (features - self.mean) / self.scale
        if self.is_radial:
            centres, squared_widths = self.hidden_weights[:, :-1], self.hidden_weights[:, -1]
            return np.exp(-cdist(standardised, centres, "sqeuclidean") / (2 * squared_widths))
        weights, biases = self.hidden_weights[:, :-1], self.hidden_weights[:, -1]
        return expit(standardised @ weights.T + biases)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Return the probability of the positive class for each row of `features`."""
        return expit(self.compute_activations(features) @ self.output_weights[:-1] + self.output_weights[-1])


Classifier = TreeEnsemble | NaiveBayesTree | ShallowNetwork
