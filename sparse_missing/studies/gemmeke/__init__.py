"""The experiments of Gemmeke's paper."""
