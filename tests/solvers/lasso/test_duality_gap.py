"""No reported gap is below the true one, which rational arithmetic gives exactly."""

import itertools
import warnings
from fractions import Fraction

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from sparse_missing import sparse_encode

exact = np.vectorize(Fraction, otypes=[object])


def solve_exactly(matrix, vector):
    """Gauss-Jordan on a Gram matrix, or None if it is singular."""
    rows = np.column_stack([matrix, vector])
    for i in range(len(rows)):
        if rows[i, i] == 0:
            return None
        pivot = rows[i] / rows[i, i]
        rows = rows - np.outer(rows[:, i], pivot)
        rows[i] = pivot
    return rows[:, -1]


def exact_objective(coef, x, atoms, alpha, ridge):
    misfit = x - coef @ atoms
    return misfit @ misfit / 2 + alpha * abs(coef).sum() + ridge * (coef @ coef) / 2


def exact_minimum(x, atoms, alpha, ridge, positive):
    """The optimum is the stationary point of one pattern of signs."""
    best = x @ x / 2
    gram = atoms @ atoms.T + ridge * np.eye(len(atoms), dtype=int)
    for signs in itertools.product([0, 1] if positive else [-1, 0, 1], repeat=len(atoms)):
        used = np.flatnonzero(signs)
        if not len(used):
            continue
        target = atoms[used] @ x - alpha * np.array(signs, object)[used]
        coef = solve_exactly(gram[np.ix_(used, used)], target)
        if coef is not None and not (positive and (coef < 0).any()):
            best = min(best, exact_objective(coef, x, atoms[used], alpha, ridge))
    return best


def assert_honest(x, atoms, alpha, ridge=0.0, positive=False):
    """The gap covers the truth, and a row that is far off was warned of. Returns if it was."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        codes = sparse_encode([x], atoms, alpha=alpha, ridge=ridge, positive=positive)
    assert all(warning.category is ConvergenceWarning for warning in caught)
    problem = exact(x), exact(atoms), Fraction(alpha), Fraction(ridge)
    reached = exact_objective(exact(codes.coef.toarray()[0]), *problem)
    true_gap = reached - exact_minimum(*problem, positive)
    assert Fraction(codes.gap[0]) >= true_gap
    assert caught or true_gap <= 2e-6 * reached + 1e-11 * np.dot(x, x)
    return bool(caught)


def test_atoms_too_alike_for_float64_are_warned_of():
    assert assert_honest([1.0, 1.0], np.array([[1, 0], [1, 1e-8]]), alpha=1e-12)


@pytest.mark.parametrize("seed", range(150))
def test_no_gap_is_below_the_true_one(seed):
    rng = np.random.default_rng(seed)
    atoms = rng.normal(size=(3, rng.integers(2, 7)))
    atoms[1] = atoms[0] + 10.0 ** rng.integers(-12, 1) * atoms[1]
    x_scale, atom_scale = 10.0 ** rng.integers(-60, 61, 2)
    share = rng.choice([0, 10.0 ** rng.integers(-16, 0)], p=[0.15, 0.85])
    ridge = rng.choice([0, 10.0 ** rng.integers(-20, 1)], p=[0.7, 0.3]) * atom_scale**2
    x = rng.normal(size=atoms.shape[1]) * x_scale
    alpha = share * x_scale * atom_scale
    was_warned = assert_honest(x, atoms * atom_scale, alpha, ridge, positive=seed % 3 == 0)
    assert not was_warned or share < 1e-5


@pytest.mark.parametrize("seed", range(20))
def test_gaps_hold_for_atoms_of_wildly_different_sizes(seed):
    rng = np.random.default_rng(seed)
    sizes = 10.0 ** rng.integers(-60, 61, (3, 1))
    assert_honest(
        rng.normal(size=4), rng.normal(size=(3, 4)) * sizes, 0.01 * rng.choice(sizes[:, 0])
    )


@pytest.mark.parametrize("scale", [1e-46, 1, 1e9, 1e39])
def test_epsilon_with_a_ridge_is_met_at_any_scale(scale):
    """Over orthonormal atoms and equal cells, the answer is x shrunk onto the ball."""
    codes = sparse_encode(np.full((1, 4), scale), np.eye(4), epsilon=0.01 * scale, ridge=1)
    np.testing.assert_allclose(codes.coef.toarray()[0], 0.995 * scale, rtol=1e-8)
    assert codes.gap[0] < 1e-8 * (scale + scale**2)


@pytest.mark.parametrize(
    ("X", "atoms", "message"),
    [
        ([[1e200, 1]], np.eye(2), "X is past the limit"),
        ([[1, 1]], 1e200 * np.eye(2), "Atom 0 .* Rescale"),
        ([[1, 1]], 1e-200 * np.eye(2), "Atom 0 .* Rescale"),
    ],
)
def test_sizes_that_float64_cannot_square_are_refused(X, atoms, message):
    with pytest.raises(ValueError, match=message):
        sparse_encode(X, atoms, sparsity=0.1)
