"""GIS, L-BFGS, rule induction and mixtures."""
