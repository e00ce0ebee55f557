import _thread
import threading
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier

from sparse_missing import compare, datasets, studies
from sparse_missing.studies import runner
from sparse_missing.studies.gemmeke import accuracy as gemmeke
from sparse_missing.studies.intervals import wilson

DIGITS = datasets.load_synthetic_digits()
FEW = DIGITS.subset(np.isin(DIGITS.speakers, ["flite-awb", "flite-slt"]) & (DIGITS.labels < "4"))
FEW = replace(FEW, is_test=FEW.takes == 0)
SMALL = {"methods": ["SC", "kNN"], "masks": ["oracle"], "noises": ["white"], "snrs": [10, -5]}


def test_the_speech_study_is_tidy_and_labels_its_oracles():
    results = studies.speech_study(FEW, noises=["white", "car"], snrs=[np.inf, 0], cache=False)
    assert len(results) == (4 * 2 + 1) * 2 * 2
    assert set(results.loc[results["oracle"] == "none", "method"]) == {"WordRecognizer"}
    assert (results.loc[results["snr_db"] == np.inf, "accuracy"] > 85).all()
    oracle = results[results["mask"] == "oracle"].groupby("snr_db")["missing"].mean()
    assert oracle[np.inf] < 0.01 < 0.5 < oracle[0]
    matrix = studies.confusion_matrix(results).to_numpy()
    assert 100 * np.trace(matrix) / matrix.sum() == pytest.approx(results["accuracy"].mean())


def test_a_speaker_who_is_left_out_is_never_heard():
    """One speaker's labels are rotated, so only a leak could get them right."""
    rotated = np.where(
        FEW.speakers == "flite-awb", ((FEW.labels.astype(int) + 1) % 4).astype(str), FEW.labels
    )
    scores = [
        studies.speech_study(replace(FEW, labels=rotated), **SMALL, split=s, cache=False)
        for s in ("own", "speaker")
    ]
    assert scores[0]["accuracy"][0] > 85
    assert scores[1]["accuracy"][0] < 40


def test_the_cache_serves_only_the_same_data_settings_and_code(tmp_path, monkeypatch):
    calls, guess = [], gemmeke._guess_with_masks
    monkeypatch.setattr(
        gemmeke, "_guess_with_masks", lambda *given: calls.append(1) or guess(*given)
    )

    def cells_computed(corpus=FEW, **changes):
        calls.clear()
        studies.speech_study(corpus, **SMALL | changes, cache=tmp_path)
        return len(calls)

    assert [cells_computed(), cells_computed(), cells_computed(snrs=[10, 0])] == [2, 0, 1]
    assert cells_computed(seed=1) == 2
    assert cells_computed(replace(FEW, waves=[wave[::-1] for wave in FEW.waves])) == 2
    assert cells_computed(noises={"white": datasets.load_noise("pink")}) == 2
    monkeypatch.setattr(runner, "code_fingerprint", lambda: "edited")
    assert cells_computed() == 2


def test_an_interrupt_stops_the_run_and_keeps_finished_cells(tmp_path):
    started, release = [], threading.Event()

    def work(interrupt, cell):
        started.append(cell)
        if cell >= 4 and interrupt:
            release.wait(0.3)
            if cell == 4:
                _thread.interrupt_main()
            release.wait(20)
        return cell**2

    cells = [(i,) for i in range(50)]
    with pytest.raises(KeyboardInterrupt):
        runner.run_cells(work, True, "data", cells, "", tmp_path, n_jobs=2)
    assert len(started) <= 6  # it came back while cells 4 and 5 were still at work
    release.set()
    started.clear()
    assert runner.run_cells(work, False, "data", cells, "", tmp_path) == [i**2 for i in range(50)]
    assert min(started) == 4


def test_a_dask_cluster_gives_the_same_results():
    distributed = pytest.importorskip("distributed")
    alone = studies.speech_study(FEW, **SMALL, cache=False)
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(studies.speech_study(FEW, **SMALL, cache=False), alone)
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0


def test_wilsons_interval_matches_scipy():
    expected = stats.binomtest(291, 300).proportion_ci(method="wilson")
    assert wilson(291, 300) == pytest.approx((100 * expected.low, 100 * expected.high))


def test_compare_scores_each_method_at_each_rate():
    scores = compare(datasets.load_penguins()[::2], "species", rates=[0, 0.6], folds=2, cache=False)
    errors = scores.pivot(index="method", columns="removed", values="error")
    assert errors.shape == (5, 2)
    assert (errors[0] < 15).all()
    assert (errors[0.6] > errors[0]).all()
    assert scores["error"].between(scores["error_low"] - 1e-9, scores["error_high"]).all()


def test_compare_takes_the_users_own_estimator():
    frame = pd.DataFrame({"x": range(40), "y": ["a"] * 30 + ["b"] * 10})
    scores = compare(
        frame, "y", rates=[0], folds=2, estimators={"prior": DummyClassifier()}
    ).set_index("method")
    assert scores.loc["prior", ["error", "log_loss"]].tolist() == pytest.approx(
        [25, stats.entropy([3, 1])]
    )


def test_recovery_has_a_border():
    assert studies.recover(4, 0.6).error < 1e-3
    assert studies.recover(25, 0.4).error > 0.3
