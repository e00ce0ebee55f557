"""The explorers of the two papers' experiments."""

import numpy as np
import pandas as pd
import pytest

from sparse_missing.explorers import MaxEntExplorer, RecoveryExplorer


def test_the_verdict_on_recovery_agrees_with_its_figure():
    explorer = RecoveryExplorer()
    verdicts = set()
    for sparsity in (0.003, 0.004, 0.005, 0.006):
        error = explorer.set(sparsity=sparsity).result.recovery.error
        outcome = explorer.verdict.partition(":")[0]
        figure = explorer.verdict.partition("with x ")[2]
        verdicts.add((error < 0.01, outcome, figure))
    assert verdicts == {
        (True, "Recovered", "less than 1% off."),
        (False, "Not recovered", "over 1% off."),
    }


def test_the_hybrid_switches_at_the_attributes_dot():
    explorer = MaxEntExplorer(attributes=["gill-attachment"])
    dot = explorer.result.curve.set_index("attribute").loc["gill-attachment", "AIE"]
    assert dot == pytest.approx(0.0047, abs=0.001)  # the paper's Table 3
    below = explorer.set(threshold=dot - 0.0005).result.accuracies
    above = explorer.set(threshold=dot + 0.0005).result.accuracies
    assert below["hybrid"] == below["C2"]
    assert above["hybrid"] != above["C2"]


def test_the_maxent_explorer_fits_its_axes_and_names_to_a_file(tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.integers(12, size=240)
    votes = {f"vote {bit}": np.where(kinds >> bit & 1, "y", "n") for bit in range(4)}
    table = pd.DataFrame(votes | {"party": [f"party {kind}" for kind in kinds]})
    table.mask(rng.random(table.shape) < [0.3, 0.3, 0.3, 0.3, 0]).to_csv(
        tmp_path / "votes.csv", index=False
    )
    explorer = MaxEntExplorer(tmp_path / "votes.csv")
    curve_axes, _, weight_axes = explorer.figure.axes
    result = explorer.result
    assert 0.17 < result.curve["AIE"].max() < curve_axes.get_xlim()[1]
    assert explorer.set(threshold=0.2).controls["threshold"].value == 0.2
    attribute, party = result.weights.abs().stack().idxmax()
    assert f"C2: {attribute}, {party}" in [text.get_text() for text in weight_axes.texts]
