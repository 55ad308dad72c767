"""Models that the release saved give what they gave then, also after being saved again."""

import json
from dataclasses import asdict

import numpy as np
import pytest
from typer.testing import CliRunner

from loadstep import analysis
from loadstep.acquisition import open_run
from loadstep.analysis.latent import SavedMaps
from loadstep.cli.app import app
from tests.released.stored import unpack

AUTOENCODERS = ["autoencoder", "autoencoder-published", "variational", "variational-published", "sparse"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return unpack("models", tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="module")
def predicted(models):
    return json.loads((models / "predicted.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def run_path(models):
    return unpack("imported", models.parent) / "run.h5"


def old_and_resaved(kind, path):
    old = kind.load(path)
    old.save(path.with_suffix(".again"))
    return old, kind.load(path.with_suffix(".again"))


def assert_close(now, then):
    np.testing.assert_allclose(now, then, rtol=1e-4, atol=1e-6)


def test_saved_maps_place_each_sweep_where_they_did(models, predicted, run_path):
    for maps in old_and_resaved(SavedMaps, models / "maps.safetensors"):
        placed = maps.place(open_run(run_path))
        assert list(map(str, placed)) == list(predicted["maps"])
        for placement, then in zip(placed.values(), predicted["maps"].values(), strict=True):
            now = asdict(placement)
            assert_close(now["drift"], then["drift"])
            # The release drew a sweep too near the baseline: it keeps its bearing, at its true distance.
            assert_close(np.arctan2(*now["latent"][:2]), np.arctan2(*then["latent"][:2]))
            assert_close(np.linalg.norm(now["latent"]), then["drift"])
            assert now["cluster"] == then["cluster"]


@pytest.mark.parametrize("name", AUTOENCODERS)
def test_an_autoencoder_codes_as_it_did(name, models, predicted):
    then, rows = predicted["autoencoders"][name], np.array(predicted["rows"])
    for estimator in old_and_resaved(getattr(analysis, then["class"]), models / f"{name}.safetensors"):
        assert json.loads(json.dumps(estimator.get_params())).items() >= then["settings"].items()
        assert_close(estimator.transform(rows), then["codes"])
        assert_close(estimator.inverse_transform(then["codes"]), then["decoded"])
        if "sampled" in then:
            assert_close(estimator.sample(rows, 3), then["sampled"])


@pytest.mark.parametrize("features", ["spectrum", "samples"])
def test_a_classifier_labels_as_it_did(features, models, predicted, run_path):
    then, path = predicted["classifiers"][features], models / f"{features}.model"
    windows = np.load(models / "windows.npy")
    for classifier in old_and_resaved(analysis.StateClassifier, path):
        for method in ("predict", "predict_linear", "diagnose"):
            assert getattr(classifier, method)(windows).tolist() == then[method]
        for method in ("novelty", "reconstruction_error"):
            assert_close(getattr(classifier, method)(windows), then[method])
    result = CliRunner().invoke(app, ["classify", str(run_path), "--model", str(path), "--json"])
    assert json.loads(result.stdout)["recordings"] == then["recordings"]
