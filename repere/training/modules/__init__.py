"""The Lightning modules and scikit-learn estimators that fit each trainable component."""
