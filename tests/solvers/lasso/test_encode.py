import itertools
import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning

from sparse_missing import sparse_encode


def problem(seed=0, n_rows=3, n_atoms=60, n_features=25, missing=0.4):
    rng = np.random.default_rng(seed)
    atoms = rng.normal(size=(n_atoms, n_features)) + rng.normal(size=n_features)
    full = rng.uniform(0.2, 1, (n_rows, 4)) @ atoms[rng.integers(n_atoms, size=4)]
    full += 0.1 * rng.normal(size=full.shape)
    return np.where(rng.random(full.shape) < missing, np.nan, full), atoms, full


def residual_expression(coef, x, atoms, weights, upper):
    seen, fit = ~np.isnan(x), coef @ atoms
    parts = [cp.multiply(np.sqrt(weights[seen]), x[seen] - fit[seen])]
    if upper is not None:
        parts.append(cp.pos(fit[~seen] - upper[~seen]))
    return [cp.norm(part) for part in parts]


def assert_optimal(X, atoms, alpha, codes, positive=False, ridge=0.0, tolerance=1e-7):
    """The Karush-Kuhn-Tucker conditions, which only the optimum satisfies."""
    coef = codes.coef.toarray()
    gradient = np.nan_to_num(X - coef @ atoms) @ atoms.T - ridge * coef
    slack = tolerance * np.abs(np.nan_to_num(X) @ atoms.T).max(axis=1, keepdims=True)
    alpha = np.reshape(alpha, (-1, 1))
    assert ((gradient if positive else np.abs(gradient)) <= alpha + slack).all()
    assert (np.abs(gradient - alpha * np.sign(coef)) <= slack)[coef != 0].all()
    assert not positive or (coef >= 0).all()


@pytest.mark.parametrize(
    ("form", "soft", "bounded", "positive", "ridge", "normalize"),
    list(itertools.product(["alpha", "epsilon"], *[[False, True]] * 3, [0, 0.7], [False, True])),
)
def test_every_option_agrees_with_cvxpy(form, soft, bounded, positive, ridge, normalize):
    X, atoms, full = problem(n_rows=2, n_atoms=120)
    weights = np.random.default_rng(1).uniform(0.1, 2, X.shape) if soft else np.ones(X.shape)
    upper = full - 0.5 if bounded else None
    codes = sparse_encode(
        X,
        atoms,
        **{form: 1.5},
        weights=weights if soft else None,
        upper=upper,
        positive=positive,
        ridge=ridge,
        normalize=normalize,
    )
    for row, ours in enumerate(codes.coef.toarray()):
        coef = cp.Variable(len(atoms), nonneg=positive)
        norms = np.sqrt(atoms**2 @ (weights[row] * ~np.isnan(X[row]))) if normalize else 1
        parts = residual_expression(
            coef, X[row], atoms, weights[row], upper[row] if bounded else None
        )
        energy, scaled = sum(part**2 for part in parts), cp.multiply(norms, coef)
        l1, l2 = cp.norm1(scaled), ridge * cp.sum_squares(scaled) / 2
        objective = energy / 2 + 1.5 * l1 + l2 if form == "alpha" else l1 + l2
        limits = [energy <= 1.5**2] if form == "epsilon" else []
        best = cp.Problem(cp.Minimize(objective), limits).solve(cp.CLARABEL)
        coef.value = ours
        assert ours.any()
        assert objective.value == pytest.approx(best, rel=2e-6)
        assert codes.residual[row] == pytest.approx(np.sqrt(energy.value))
        assert form == "alpha" or codes.residual[row] <= 1.5
        assert codes.gap[row] < 1e-7 * best


def spoil(kind, atoms, X, rng):
    half = len(atoms) // 2
    if kind == "repeated":
        atoms[half : 2 * half] = atoms[:half] * rng.choice([-1, 1], (half, 1))
    elif kind == "equal after masking":
        X[:, ::2] = np.nan
        atoms[half : 2 * half, 1::2] = atoms[:half, 1::2]
    elif kind == "zero":
        atoms[::3] = 0
    elif kind == "near-collinear":
        nudge = 10.0 ** rng.integers(-13, -2) * rng.normal(size=atoms[:half].shape)
        atoms[half : 2 * half] = atoms[:half] + nudge
    elif kind == "small integers":
        atoms[:], X[:] = np.sign(atoms.round()), X.round()
    elif kind == "uneven norms":
        atoms *= 10.0 ** rng.uniform(-3, 3, (len(atoms), 1))
    elif kind == "few cells":
        X[:, rng.integers(1, 4) :] = np.nan


@pytest.mark.parametrize(
    "kind",
    [
        "plain",
        "repeated",
        "equal after masking",
        "zero",
        "near-collinear",
        "small integers",
        "uneven norms",
        "few cells",
    ],
)
def test_awkward_dictionaries_reach_the_optimum(kind):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, atoms, _ = problem(
            seed, 9, rng.integers(2, 150), rng.integers(1, 50), rng.uniform(0, 0.8)
        )
        spoil(kind, atoms, X, rng)
        options = {"positive": seed % 3 == 0, "ridge": 0.1 * (seed % 5 == 0)}
        codes = sparse_encode(X, atoms, sparsity=10 ** rng.uniform(-6, 0, 9), **options)
        assert_optimal(X, atoms, codes.alpha, codes, **options)


@pytest.mark.parametrize("n_atoms", [8, 200])
@pytest.mark.parametrize("alpha", [0, 1e-14, 1e-9])
def test_a_tiny_penalty_gives_least_squares(n_atoms, alpha):
    X, atoms, _ = problem(n_atoms=n_atoms)
    codes = sparse_encode(X, atoms, alpha=alpha)
    for x, residual in zip(X, codes.residual, strict=True):
        seen = ~np.isnan(x)
        best = np.linalg.lstsq(atoms[:, seen].T, x[seen])[0] @ atoms[:, seen]
        assert residual == pytest.approx(np.linalg.norm(x[seen] - best), abs=1e-7)
    assert (codes.gap < 1e-9).all()


def test_zero_epsilon_is_basis_pursuit():
    X, atoms, _ = problem()
    for x, ours in zip(X, sparse_encode(X, atoms, epsilon=0).coef.toarray(), strict=True):
        columns = atoms[:, ~np.isnan(x)].T
        best = optimize.linprog(np.ones(120), A_eq=np.hstack([columns, -columns]), b_eq=x[x == x])
        assert np.abs(ours).sum() == pytest.approx(best.fun, rel=1e-6)


def test_epsilon_is_met_tightly_at_every_size():
    X, atoms, _ = problem(n_rows=60, n_atoms=200)
    epsilon = np.sqrt(np.nansum(X**2, axis=1)) * np.geomspace(1e-8, 0.999, 60)
    codes = sparse_encode(X, atoms, epsilon=epsilon)
    assert (codes.residual <= epsilon).all()
    np.testing.assert_allclose(codes.residual, epsilon, rtol=1e-4)
    assert_optimal(X, atoms, codes.alpha, codes)


def test_an_epsilon_that_cannot_be_met_is_explained():
    X = [[1.0, 2.0, 4.0], [1.0, 2.0, np.nan]]
    with pytest.warns(ConvergenceWarning, match="cannot be met for 1 of 2 rows.* up to 4"):
        codes = sparse_encode(X, np.eye(3)[:2], epsilon=0.5)
    assert np.isinf(codes.gap).tolist() == [True, False]
    np.testing.assert_allclose(codes.coef.toarray()[0], [1, 2])


@pytest.mark.parametrize("form", ["alpha", "epsilon", "sparsity"])
def test_rows_with_one_cell_or_none(form):
    atoms = np.array([[1.0, 5], [-4, 1], [2, 2]])
    codes = sparse_encode([[8, np.nan], [np.nan, np.nan], [0, 0]], atoms, **{form: 0.5})
    expected = {"alpha": -31.5 / 16, "epsilon": -7.5 / 4, "sparsity": -1}[form]
    np.testing.assert_allclose(codes.coef.toarray(), [[0, expected, 0], [0] * 3, [0] * 3])
    assert sparse_encode(np.empty((0, 2)), atoms, **{form: 0.5}).coef.shape == (0, 3)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.float32,
        np.asfortranarray,
        read_only,
        np.ma.masked_invalid,
        np.ndarray.tolist,
        lambda a: pd.DataFrame(a).astype("Int64"),
        lambda a: a if np.isnan(a).any() else a.astype(int),
    ],
)
def test_array_types_give_the_same_answer_and_are_untouched(convert):
    X, atoms = (np.round(10 * part) for part in problem()[:2])
    given = convert(X), convert(atoms)
    codes = sparse_encode(*given, alpha=30)
    assert isinstance(codes.coef, sparse.csr_array)
    np.testing.assert_allclose(
        codes.coef.toarray(), sparse_encode(X, atoms, alpha=30).coef.toarray()
    )
    for after, before in zip(given, (X, atoms), strict=True):
        assert pd.DataFrame(after).equals(pd.DataFrame(convert(before)))


@pytest.mark.parametrize(("of_x", "of_atoms"), list(itertools.product([1e-60, 1, 1e60], repeat=2)))
@pytest.mark.parametrize("form", ["alpha", "epsilon"])
def test_scale_does_not_matter(of_x, of_atoms, form):
    X, atoms, _ = problem()
    level = of_x * (of_atoms if form == "alpha" else 1)
    scaled = sparse_encode(X * of_x, atoms * of_atoms, **{form: level}).coef * (of_atoms / of_x)
    plain = sparse_encode(X, atoms, **{form: 1}).coef
    np.testing.assert_allclose(scaled.toarray(), plain.toarray(), atol=1e-7)


def test_a_huge_column_that_is_missing_has_no_effect():
    X, atoms, _ = problem()
    X[:, 0] = np.nan
    plain = sparse_encode(X, atoms, alpha=0.1).coef.toarray()
    atoms[:, 0] *= 1e12
    np.testing.assert_allclose(sparse_encode(X, atoms, alpha=0.1).coef.toarray(), plain, atol=1e-9)


def test_unconverged_rows_give_one_warning_and_honest_gaps():
    X, atoms, _ = problem(n_rows=1000, n_atoms=300, n_features=60, missing=0.1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rough = sparse_encode(X, atoms, alpha=0.01, max_iter=1)
    assert len(caught) == 1
    assert "1000 of 1000 rows" in str(caught[0].message) and "max_iter" in str(caught[0].message)
    exact = sparse_encode(X, atoms, alpha=0.01)
    value = [c.residual**2 / 2 + 0.01 * abs(c.coef).sum(axis=1) for c in (rough, exact)]
    assert (value[0] > value[1]).all() and (value[0] - value[1] <= rough.gap).all()


def test_a_batch_equals_its_rows_on_any_number_of_threads():
    X, atoms, _ = problem(n_rows=23)
    alpha = np.linspace(0.1, 2, 23)
    singly = [
        sparse_encode([x], atoms, alpha=a).coef.toarray()[0] for x, a in zip(X, alpha, strict=True)
    ]
    for n_jobs in (1, 3):
        together = sparse_encode(X, atoms, alpha=alpha, n_jobs=n_jobs).coef.toarray()
        np.testing.assert_allclose(together, singly, atol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"alpha": None}, "exactly one"),
        ({"epsilon": 1}, "exactly one"),
        ({"alpha": -1}, "alpha must be finite and not negative"),
        ({"alpha": [1, 2]}, "alpha has shape"),
        ({"X": [[1, np.inf]]}, "X is infinite in row 0, column 1"),
        ({"X": [1, 2]}, "must be 2-D"),
        ({"X": [["a", "b"]]}, "real numbers"),
        ({"X": [[1, 2, 3]]}, "3 features but the atoms have 2"),
        ({"dictionary": [[1, 0], [np.nan, 1]]}, "Atom 1"),
        ({"weights": [1, -1]}, "weights is negative"),
        ({"ridge": np.nan}, "ridge"),
    ],
)
def test_bad_input_names_its_cause(change, message):
    with pytest.raises(ValueError, match=message):
        sparse_encode(**{"X": [[1, 2]], "dictionary": np.eye(2), "alpha": 1} | change)


def test_few_cells_among_many_bounds_converge():
    """Each full step then crosses bounds, and a shorter one must not stall in front of them."""
    images = load_digits().data
    rng = np.random.default_rng(0)
    draws = rng.random((1500, 64)) / rng.uniform(0.02, 0.4, (1500, 1))
    X = np.where(draws < 0.5, images[-1500:], np.nan)
    upper = np.where(draws < 1, 1.0, np.nan)
    assert sparse_encode(X, images[:200], sparsity=0.01, upper=upper, max_iter=40).gap.max() < 1e-7
