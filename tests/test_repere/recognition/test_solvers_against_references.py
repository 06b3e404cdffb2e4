"""The SVM and LDML solvers, against scikit-learn, a planted metric and their Lightning modules."""

import numpy as np
import torch
from sklearn.svm import SVC

from repere.recognition.ldml import LdmlMetric, fit_metric
from repere.recognition.svm import SvmProblem, solve_all_svms
from repere.training.modules.ldml import train_metric
from repere.training.modules.svm import train_svms


def test_polynomial_svms_match_scikit_learn_and_the_lightning_module(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    points, probes = (rng.normal(size=(60, 5)) + np.eye(5)[labels]) / 3, rng.normal(size=(9, 5)) / 3
    problem = SvmProblem("test", points, labels, degree=2)
    reference = SVC(C=10, kernel="poly", degree=2, gamma=1, coef0=1, class_weight="balanced")
    expected = reference.fit(points, labels == 1).decision_function(probes)
    solution = solve_all_svms(problem)
    np.testing.assert_allclose(problem.compute_margins(solution, probes)[:, 1], expected, atol=0.02)
    np.testing.assert_array_equal(train_svms(tmp_path, problem), solution)


def test_ldml_suppresses_nuisance_dimensions_and_matches_the_lightning_module(tmp_path):
    rng, labels = np.random.default_rng(0), torch.arange(200) // 5
    views = 0.1 * rng.normal(size=(200, 12))
    views[:, :6] += 0.4 * rng.normal(size=(40, 6))[labels]
    views[:, 6:] *= 8
    views = torch.tensor(views).float()
    (train_views, test_views), (train_labels, test_labels) = views.chunk(2), labels.chunk(2)

    def compute_accuracy(metric):
        points = metric(test_views).detach()
        neighbour_indices = torch.cdist(points, points).topk(2, largest=False).indices[:, 1]
        return (test_labels[neighbour_indices] == test_labels).float().mean()

    metric = fit_metric(train_views, train_labels)
    assert compute_accuracy(LdmlMetric.init_from_pca(train_views)) < 0.5 < 0.7 < compute_accuracy(metric)
    lightning_metric = train_metric(train_views, train_labels, tmp_path, torch.device("cpu"))
    torch.testing.assert_close(lightning_metric.projection, metric.projection)
    assert lightning_metric(views).shape == (200, 200)
