import numpy as np
import pandas as pd
import pytest

from sparse_missing import datasets, studies
from sparse_missing.tables.binning import NO_VALUE

BIRDS = datasets.load_penguins()


@pytest.fixture(scope="module")
def mushroom():
    return studies.Experiment()


def test_recovery_has_a_border():
    assert studies.recover(4, 0.6).error < 1e-3
    assert studies.recover(25, 0.4).error > 0.3


def test_the_closest_reading_reproduces_tables_3_and_5(mushroom):
    found = studies.zhao_tables(mushroom, seeds=[0])
    errors = found["Table 5"].loc[["C1 ER", "C2 ER"], "ours"]
    np.testing.assert_allclose(errors, [4.95, 1.57], atol=1)
    printed = [0.4236, 0.4637, 0.7718, 0.295, 0.6216, 0.0094, 0.204, 0.1891, 0.4946]
    np.testing.assert_allclose(found["Table 3"]["entropy"], printed, atol=0.01)
    assert len(found["Figure 2"]) == 21


def test_the_sets_have_the_papers_sizes(mushroom):
    sets = mushroom.named_sets()
    assert list(sets) == [f"Train{number}" for number in range(2, 18)]
    data = mushroom.training_set(*sets["Train12"])
    assert (len(data.labels), len(data.test_labels)) == (6000, 2124)
    n_gaps = (data.codes == NO_VALUE).sum(axis=0)
    assert n_gaps[[0, 1, 2, 3, 10]].tolist() == [500, 500, 500, 0, 500]


def test_the_hybrid_switches_at_the_aie_that_the_chart_shows(mushroom):
    place = 5  # gill-attachment, whose AIE is the least
    aie = mushroom.entropies["AIE"].iloc[place]
    data = mushroom.training_set([mushroom.attributes[place]], mushroom.few)
    below, above = (data.run("hybrid", threshold=aie * factor).model for factor in (0.99, 1.01))
    assert below.features.has_own[place]
    assert not above.features.has_own[place]


def test_the_study_runs_on_a_file_with_numbers_that_is_sorted_by_class(tmp_path):
    BIRDS.dropna().sort_values("species").to_csv(tmp_path / "birds.csv", index=False)
    experiment = studies.Experiment(tmp_path / "birds.csv", "species")
    found = studies.zhao_tables(experiment, seeds=[0, 1])["Table 5"]
    assert "published" not in found
    assert found.loc["C2 ER", "ours"] < 20  # the commonest species alone would give 56
    assert len(set(experiment.training_set([], 0).test_labels)) == 3


def test_one_attribute_is_enough():
    experiment = studies.Experiment(BIRDS[["island", "species"]], "species")
    found = studies.zhao_tables(experiment, seeds=[0])
    assert 20 < found["Table 5"].loc["C2 ER", "ours"] < 50
    assert found["Table 6"].empty


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="needs two classes"):
        studies.Experiment(pd.DataFrame({"x": [1, 2], "class": "a"}))
