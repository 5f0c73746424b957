"""Bayesian networks as scikit-learn estimators."""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError("The estimators need scikit-learn: pip install scikit-learn.") from error

from evobn.estimator.estimators import NetworkEstimator as NetworkEstimator
from evobn.estimator.estimators import NetworkRegressor as NetworkRegressor
