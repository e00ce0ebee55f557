"""Sparse classification (Gemmeke's Eq. 4, 5) and imputation (Eq. 6)."""
