"""The experiments of Zhao et al."""
