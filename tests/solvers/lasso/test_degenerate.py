"""Problems on which rounding can stall an active-set method. A warning fails a test."""

import warnings

import numpy as np
import pytest

from sparse_missing import sparse_encode


def with_gaps(values, rng):
    return np.where(rng.random(values.shape) < 0.3, np.nan, values)


@pytest.mark.parametrize("rank", [3, 13])
def test_no_penalty_over_dependent_atoms_gives_least_squares(rank):
    rng = np.random.default_rng(rank)
    atoms = 1 + 0.05 * rng.normal(size=(200, rank)) @ rng.normal(size=(rank, 13))
    X = with_gaps(rng.normal(size=(400, 13)), rng)
    for x, residual in zip(X, sparse_encode(X, atoms, alpha=0).residual, strict=True):
        columns = atoms[:, x == x].T
        best = columns @ np.linalg.lstsq(columns, x[x == x], rcond=1e-10)[0]
        assert residual == pytest.approx(np.linalg.norm(x[x == x] - best), abs=1e-7)


def test_rows_converge_though_bounds_take_turns_and_leave_atoms_idle():
    rng = np.random.default_rng(0)
    for _ in range(20):
        atoms = (rng.random((8, 13)) < 0.3).astype(float)
        values = rng.normal(size=(500, 13))
        X = np.where(rng.random(values.shape) < 0.8, np.nan, values)
        assert sparse_encode(X, atoms, sparsity=1e-3, upper=values).gap.max() < 1e-8


def test_epsilon_is_met_where_the_last_steps_are_too_fine_for_the_solver():
    rng = np.random.default_rng(0)
    atoms = 1 + 0.05 * rng.normal(size=(200, 30))
    X = with_gaps(atoms[rng.integers(200, size=500)] + 0.01 * rng.normal(size=(500, 30)), rng)
    residual = sparse_encode(X, atoms, epsilon=0.001, ridge=0.1).residual
    assert ((residual > 0.001 * (1 - 1e-6)) & (residual <= 0.001)).all()


@pytest.mark.parametrize("noise", [1e-12, 1e-9, 1e-7])
def test_near_copies_at_a_tiny_penalty_fit_no_worse_than_their_originals(noise):
    rng = np.random.default_rng(0)
    originals = rng.normal(size=(10, 13))
    atoms = np.repeat(originals, 8, axis=0) + noise * rng.normal(size=(80, 13))
    X = rng.normal(size=(60, 13))
    with warnings.catch_warnings(action="ignore"):  # float64 cannot certify these
        residual = sparse_encode(X, atoms, sparsity=1e-12, max_iter=30).residual
    best = np.linalg.norm(X - X @ np.linalg.pinv(originals) @ originals, axis=1)
    assert (residual <= best + 1e-4).all()


@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("max_iter", [1, 2, 3])
def test_a_row_that_is_stopped_early_has_a_gap_that_covers_its_excess(positive, max_iter):
    rng = np.random.default_rng(max_iter)
    atoms = rng.normal(size=(600, 60)) * rng.lognormal(size=(600, 1))
    X = with_gaps(rng.normal(size=(100, 60)), rng)
    early = sparse_encode(X, atoms, alpha=2, positive=positive, max_iter=max_iter, warn=False)
    best = sparse_encode(X, atoms, alpha=2, positive=positive)
    reached, least = (codes.residual**2 / 2 + 2 * abs(codes.coef).sum(1) for codes in (early, best))
    assert (reached > 1.001 * least).any()
    assert (early.gap >= reached - least - 1e-12).all()
