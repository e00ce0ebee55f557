"""scikit-learn estimators that assemble a solver and an encoding."""
