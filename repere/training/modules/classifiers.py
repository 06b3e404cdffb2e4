"""The eight Weka classifiers of Table 1: the MLP in Lightning, the others as scikit-learn equivalents."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from repere.fusion.supervised.classifiers import Classifier, NaiveBayesTree, ShallowNetwork, TreeEnsemble
from repere.training.modules.perceptron import train_perceptron

PUBLISHED_EGERS = {  # by classifier kind: the speaker and head EGER, in percent
    "NaiveBayes": (32.49, 66.42),
    "RBFNetwork": (32.12, 65.61),
    "RandomTree": (31.09, 66.55),
    "RandomForest": (29.41, 61.63),
    "J48": (28.20, 63.12),
    "ADTree": (27.82, 62.31),
    "NBTree": (26.98, 64.73),
    "MultilayerPerceptron": (26.24, 63.86),
}

# The segments of a cluster repeat one example, so a minimum example count per leaf would not prune.
_MIN_LEAF_WEIGHT_FRACTION = 0.01
_FOREST_TREE_COUNT = 50
_RBF_CENTRES_PER_CLASS = 8


def fit_classifier(
    kind: str,
    features: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    seed: int,
    output_directory: Path,
) -> Classifier:
    """Return the classifier `kind`, a key of `PUBLISHED_EGERS`, fitted on `features` (examples, features).

    `labels` are boolean, and `weights` are the examples' relative weights. Only the perceptron writes logs
    and checkpoints to `output_directory`.
    """
    dataset = features, labels, weights / weights.mean()
    if kind == "MultilayerPerceptron":
        return train_perceptron(*dataset, seed, output_directory)
    if kind == "RBFNetwork":
        return _fit_rbf_network(*dataset, seed)
    if kind == "RandomForest":
        forest = RandomForestClassifier(
            _FOREST_TREE_COUNT, min_weight_fraction_leaf=_MIN_LEAF_WEIGHT_FRACTION, random_state=seed
        ).fit(*dataset)
        return flatten_trees(forest.estimators_, 1 / len(forest.estimators_))
    if kind == "ADTree":
        booster = GradientBoostingClassifier(init="zero", max_depth=2, random_state=seed).fit(*dataset)
        return replace(flatten_trees(booster.estimators_[:, 0], booster.learning_rate), is_logistic=True)
    tree_parameters: dict[str, dict[str, Any]] = {
        "RandomTree": {"max_features": "log2"},
        "J48": {"criterion": "entropy", "min_weight_fraction_leaf": _MIN_LEAF_WEIGHT_FRACTION},
        "NBTree": {
            "criterion": "entropy",
            "max_depth": 3,
            "min_weight_fraction_leaf": 5 * _MIN_LEAF_WEIGHT_FRACTION,
        },
        "NaiveBayes": {"min_samples_split": len(labels) + 1},  # a single leaf
    }
    estimator = DecisionTreeClassifier(random_state=seed, **tree_parameters[kind]).fit(*dataset)
    tree = flatten_trees([estimator], 1.0)
    return _fit_naive_bayes_leaves(tree, *dataset) if kind in ("NBTree", "NaiveBayes") else tree


def flatten_trees(estimators: Sequence[Any], tree_weight: float) -> TreeEnsemble:
    """Return the scikit-learn trees `estimators` as flat arrays, with values scaled by `tree_weight`."""
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        child_indices = np.column_stack([tree.children_left, tree.children_right])
        # A leaf is its own child.
        children.append(
            root + np.where(child_indices < 0, np.arange(tree.node_count)[:, None], child_indices)
        )
    return TreeEnsemble(
        roots,
        np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.int16),
        np.concatenate([tree.threshold for tree in trees]),
        np.concatenate(children).astype(np.int32),
        tree_weight * np.concatenate([tree.value[:, 0, -1] for tree in trees]).astype(np.float32),
    )


def _fit_naive_bayes_leaves(
    tree: TreeEnsemble, features: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> NaiveBayesTree:
    leaf_indices = tree.find_leaves(features)[:, 0]
    priors = np.column_stack([1 - tree.values, tree.values]).clip(1e-3)
    shape = (len(tree.values), 2, features.shape[1])  # (nodes, classes, features)
    means, variances = np.zeros(shape), np.ones(shape)
    for leaf_index in np.unique(leaf_indices):
        mask = leaf_indices == leaf_index
        if len(set(labels[mask])) == 2:
            estimator = GaussianNB(var_smoothing=0).fit(features[mask], labels[mask], weights[mask])
            means[leaf_index] = estimator.theta_
            variances[leaf_index] = estimator.var_ + 0.05 * features.var(0) + 1e-6
    return NaiveBayesTree(tree, np.log(priors), means, variances)


def _fit_rbf_network(
    features: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int
) -> ShallowNetwork:
    mean, scale = features.mean(0), features.std(0) + 1e-3
    standardised_features = (features - mean) / scale
    hidden_weights = []  # per unit: its centre, followed by its width
    for label in (False, True):
        points = np.unique(standardised_features[labels == label], axis=0)
        kmeans = KMeans(min(_RBF_CENTRES_PER_CLASS, len(points)), n_init=1, random_state=seed).fit(points)
        hidden_weights += [[*centre, 1 + kmeans.inertia_ / len(points)] for centre in kmeans.cluster_centers_]
    network = ShallowNetwork(mean, scale, np.array(hidden_weights), np.zeros(0), is_radial=True)
    regression = LogisticRegression(alpha=0.1, max_iter=1000)
    regression.fit(network.compute_activations(features), labels, weights)
    return replace(network, output_weights=np.append(regression.coef_, regression.intercept_))
