"""The notebooks that `sparse-missing lab` copies."""
