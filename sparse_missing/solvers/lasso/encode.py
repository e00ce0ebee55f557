"""Sparse coding of many rows, each with its own missing cells, over one dictionary."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ...runtime import notices
from ...runtime.threads import count_threads, map_chunks
from .batch import Batch, bytes_per_row
from .constrained import constrained_gaps, solve_within
from .dictionary import Dictionary
from .rounds import run_rounds
from .validation import as_matrix, broadcast, check_cells, non_negative

_BATCH_BYTES = 2**24  # a thread's share of the processor's last cache
_FEWEST_BATCH_ROWS = 8  # fewer would read the whole dictionary for too little work


@dataclass(frozen=True)
class Codes:
    """What `sparse_encode` found, one row or entry for each row of X."""

    coef: sparse.csr_array
    gap: np.ndarray
    """The duality gap: the objective is at most this far above its minimum, rounding included."""
    alpha: np.ndarray
    """The penalty that was given, or that `epsilon` or `sparsity` amounts to."""
    residual: np.ndarray
    """The weighted norm of the misfit, exceeded bounds included."""


class _Solution(NamedTuple):
    """The rows' codes, and why any fall short. Every field grows by concatenation."""

    values: np.ndarray
    atoms: np.ndarray
    n_active: np.ndarray
    gap: np.ndarray
    alpha: np.ndarray
    residual: np.ndarray
    is_unfinished: np.ndarray
    is_loose: np.ndarray


def sparse_encode(
    X: ArrayLike,
    dictionary: ArrayLike | Dictionary,
    *,
    alpha: ArrayLike | None = None,
    epsilon: ArrayLike | None = None,
    sparsity: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    positive: bool = False,
    ridge: float = 0.0,
    normalize: bool = False,
    max_iter: int = 500,
    warn: bool = True,
    n_jobs: int | None = None,
) -> Codes:
    """Write each row of X as a sparse combination of atoms, using only its observed cells.

    A row x with coefficients c has the squared residual

        r^2 = sum over observed k of weights[k] * (x[k] - (c @ dictionary)[k])^2
            + sum over missing k of max((c @ dictionary)[k] - upper[k], 0)^2

    Give one of `alpha`, `epsilon` and `sparsity`, as a number or one for each row.

    Parameters
    ----------
    X : (n_samples, n_features)
        NaN, None and `pd.NA` are missing.
    dictionary : (n_atoms, n_features)
        Used as given.
    alpha
        Minimise r^2 / 2 + alpha * |c|_1 + ridge * |c|^2 / 2.
    epsilon
        Minimise |c|_1 + ridge * |c|^2 / 2 subject to r <= epsilon. A row that cannot meet it
        gets its closest fit and an infinite gap, with a warning.
    sparsity
        `alpha`, as a fraction of the smallest one that makes the row's c zero.
    weights : broadcastable to X
        A soft mask. A cell of weight zero is missing.
    upper : broadcastable to X
        Bounds on missing cells. NaN and infinity mean no bound.
    positive
        Keep c non-negative.
    normalize
        Penalise each coefficient as if its atom had unit norm over the row's observed cells.
    max_iter
        Rounds of the working-set method; about ten are usual.
    warn
        Warn of rows that are not solved. Without it, only `gap` tells.
    n_jobs
        Threads. The default follows `joblib.parallel_config`, or else is every core.

    Examples
    --------
    >>> atoms = [[1, 0, 0], [0, 1, 1]]
    >>> sparse_encode([[3, float("nan"), 2]], atoms, alpha=0.5).coef.toarray()
    array([[2.5, 1.5]])
    """
    if not isinstance(dictionary, Dictionary):
        dictionary = Dictionary(as_matrix(dictionary, "dictionary", fewest_rows=1), n_jobs)
    rows = as_matrix(X, "X")
    n_features = dictionary.atoms.shape[1]
    if rows.shape[1] != n_features:
        raise ValueError(
            f"X has {rows.shape[1]} features but the atoms have {n_features}. "
            "The dictionary's shape is (n_atoms, n_features)."
        )
    forms = {"alpha": alpha, "epsilon": epsilon, "sparsity": sparsity}
    given = [name for name, value in forms.items() if value is not None]
    if len(given) != 1:
        raise ValueError("Give exactly one of alpha, epsilon and sparsity.")
    (form,) = given
    levels = non_negative(forms[form], form, rows.shape[:1])
    all_weights = broadcast(1.0 if weights is None else weights, "weights", rows.shape)
    all_upper = broadcast(np.inf if upper is None else upper, "upper", rows.shape)
    ridge = float(non_negative(ridge, "ridge", ()))
    if max_iter < 1:
        raise ValueError(f"max_iter must be at least 1, not {max_iter}.")

    # Neighbouring rows tend to cost alike, so dealing them in turn lets the threads end together.
    order = np.argsort(np.arange(len(rows)) % count_threads(n_jobs), kind="stable")

    def solve(chunk: slice) -> _Solution:
        taken = order[chunk]
        cells = rows[taken], _take_rows(all_weights, taken), _take_rows(all_upper, taken)
        check_cells(*cells, row_numbers=taken)
        batch = Batch(dictionary, *cells, positive, normalize)
        return _solve(batch, form, levels[taken], ridge, max_iter)

    most_rows = max(_BATCH_BYTES // bytes_per_row(dictionary, normalize), _FEWEST_BATCH_ROWS)
    parts = map_chunks(solve, len(rows), most_rows, n_jobs, "Coding")
    solution = _Solution(*map(np.concatenate, zip(*parts, strict=True)))
    if warn:
        _warn_of_failures(solution, max_iter)
    return _to_codes(solution, len(dictionary.atoms), np.argsort(order, kind="stable"))


def solver_is_loaded() -> bool:
    """False until this process has compiled the kernels or read them from the disk cache."""
    return bool(run_rounds.signatures)


def _take_rows(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """These rows, or just one if it was broadcast to all."""
    return values[:1] if values.strides[0] == 0 else values[rows]


def _to_codes(solution: _Solution, n_atoms: int, places: np.ndarray) -> Codes:
    """`places` says where each row of X is in the solution."""
    entries = solution.values, solution.atoms, np.append(0, solution.n_active.cumsum())
    coef = sparse.csr_array(entries, shape=(len(places), n_atoms))[places]
    coef.sort_indices()
    return Codes(coef, solution.gap[places], solution.alpha[places], solution.residual[places])


def _solve(batch: Batch, form: str, levels: np.ndarray, ridge: float, max_iter: int) -> _Solution:
    status = batch.status
    unit = status["unit"]
    if form == "epsilon":
        solve_within(batch, levels / unit, ridge * unit, max_iter)
    else:
        alpha = levels / unit if form == "alpha" else levels * batch.largest_penalty()
        batch.solve(np.arange(len(status)), alpha, ridge, max_iter)
    loose = batch.tighten_gaps()
    if form == "epsilon":
        gaps = constrained_gaps(status, levels / unit) * unit
    else:
        gaps = status["dual_gap"] * unit**2
    values, atoms = batch.coefficients()
    return _Solution(
        values=values,
        atoms=atoms,
        n_active=status["n_active"],
        gap=gaps,
        alpha=status["alpha"] * unit,
        residual=np.sqrt(status["squared_residual"]) * unit,
        is_unfinished=~status["is_solved"],
        is_loose=loose,
    )


def _warn_of_failures(solution: _Solution, max_iter: int) -> None:
    unfinished = solution.is_unfinished
    unmet = np.isinf(solution.gap) & ~unfinished
    uncertified = solution.is_loose & ~unfinished & ~unmet
    n_rows = len(solution.gap)
    notes = []
    if unfinished.any():
        notes.append(
            f"{unfinished.sum()} of {n_rows} rows did not converge in {max_iter} rounds; `gap` "
            "says how far each may be. Raise max_iter or the penalty, or add a small ridge."
        )
    if unmet.any():
        notes.append(
            f"epsilon cannot be met for {unmet.sum()} of {n_rows} rows: their least "
            f"residual is up to {solution.residual[unmet].max():.6g}. They hold the "
            "closest fit that was found, and an infinite gap. Raise epsilon."
        )
    if uncertified.any():
        notes.append(
            f"{uncertified.sum()} of {n_rows} rows may be short of their optimum, by up to `gap`: "
            "at so small a penalty, float64 cannot tell their atoms apart. Raise the penalty, or "
            "add a small ridge."
        )
    if notes:
        from sklearn.exceptions import ConvergenceWarning  # slow to import, seldom needed

        notices.warn(" ".join(notes), ConvergenceWarning)
