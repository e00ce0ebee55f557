import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sparse_missing import tables


def test_measures_on_worked_examples():
    assert tables.error_rate([1, 1, 0, 0], [1, 0, 0, 0]) == 25
    assert tables.learning_rate(96, 24) == 4
    assert tables.error_descent_rate(2, 3) == -50
    assert tables.average_information_entropy(list("aabb")) == pytest.approx(np.log10(2) / 2)
    assert tables.entropy(["a", "a", "b", None]) == pytest.approx(stats.entropy([2, 1, 1], base=10))
    with pytest.raises(ValueError, match="undefined"):
        tables.error_descent_rate(0, 1)


@pytest.mark.parametrize("mechanism", tables.MECHANISMS)
def test_each_mechanism_depends_on_its_own_cause_alone(mechanism):
    rng = np.random.default_rng(1)
    X, y = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["a", "b"]), rng.integers(2, size=2000)
    gone = tables.remove_cells(X, 0.3, mechanism, columns=["a"], by="b", y=y).isna()
    assert gone.sum().tolist() == [600, 0]
    for name, cause in {"value": X["a"], "column": X["b"], "class": y}.items():
        assert (abs(np.corrcoef(gone["a"], cause)[0, 1]) > 0.15) == (name == mechanism)
