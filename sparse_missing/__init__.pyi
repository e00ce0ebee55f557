from .solvers.encode import sparse_encode as sparse_encode
