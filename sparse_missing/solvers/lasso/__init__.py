"""Masked l1 coding (Gemmeke's Eq. 3)."""
