"""What is no mathematics: threads, progress, compiling kernels, vector lanes."""
