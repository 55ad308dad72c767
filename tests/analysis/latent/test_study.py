import itertools
import json

import numpy as np
import pytest

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.analysis import latent, study_run
from loadstep.analysis.archive import load_archive, save_archive
from loadstep.analysis.document import result_document
from loadstep.analysis.study import sweeps_by_series
from loadstep.analysis.tables import result_tables


def document(run, seed=0):
    return json.loads(json.dumps(result_document(run, study_run(run, seed)), allow_nan=False))


def test_damage_shows_in_drift_states_and_indicators(cracked_run):
    found = study_run(cracked_run).maps["A", "new"]
    drift = found.step_means(found.drift)
    assert drift[:3].max() < 1.5 * found.baseline_drift < drift[3] < drift[4]
    assert found.cluster.tolist() == [0] * 6 + [1, 1, 2]
    assert found.clouds.shape == (5, 200, 3)
    np.testing.assert_allclose(found.clouds.mean(axis=1), found.step_means(found.latent), atol=1e-3)
    indicators = found.indicators
    assert indicators.ellipse_overlap[1:3].min() > 0.8 > 0.3 > indicators.ellipse_overlap[3:].max()
    assert indicators.density[4] < 0.5 < indicators.density[:3].min()


def test_joint_view_keeps_sensors_apart(cracked_run):
    joint = study_run(cracked_run).joint
    nearest = np.linalg.norm(joint.clouds.mean(axis=1)[:, None] - joint.latent, axis=2).argmin(axis=1)
    assert [joint.sensors[row] for row in nearest] == [sensor for sensor, _ in joint.groups]


def test_another_seed_gives_nearly_the_same_values(cracked_run):
    sweeps = [sweep for sweep in cracked_run.sweeps if sweep.sensor == "A"]
    first, other = study_run(cracked_run).maps["A", "new"], latent.fit_map(cracked_run, sweeps, 1)
    assert 0 < np.abs(first.drift - other.drift).max() < 0.02 * first.drift.max()
    np.testing.assert_allclose(first.indicators.density, other.indicators.density, atol=0.03)


def test_a_direction_that_the_map_never_saw_is_drawn_at_its_true_distance(tmp_path, add_steps):
    path = tmp_path / "run.h5"
    old = study_run(add_steps(path, {"new": [0] * 3, "a": [0.5], "b": [1], "c": [1.5]})).maps["A", "new"]

    def new_peak(values, step, repeat):
        values[100:110] += 25

    run = add_steps(path, {"d": [0]}, spoil=new_peak)
    (placed,) = old.place(run.spectra(run.sweeps[-1:]))
    new = study_run(run).maps["A", "new"]
    assert placed.cluster is None
    assert np.linalg.norm(placed.latent) == pytest.approx(placed.drift)
    assert np.linalg.norm(placed.latent[:2]) > 0.9 * placed.drift
    assert placed.drift == pytest.approx(new.drift[-1], rel=0.1)
    np.testing.assert_allclose(np.linalg.norm(new.latent, axis=1), new.drift)
    np.testing.assert_allclose(new.place(run.spectra(run.sweeps[-1:]))[0].latent, new.latent[-1], atol=0.01)


def test_the_picture_holds_still_as_steps_arrive(tmp_path, add_steps):
    damages = {"new": [0] * 3, "a": [0.3], "b": [0.6], "c": [1], "d": [1.5], "broken": [8]}
    run = add_steps(tmp_path / "run.h5", damages, sensors="ABCD")
    series = list(sweeps_by_series(run).values())
    for sweeps in series:
        maps = [latent.fit_map(run, sweeps[:count], 0) for count in (5, 6, 7, 8)]
        for old, new in itertools.pairwise(maps):
            assert np.linalg.norm((new.latent[:-1] - old.latent)[:, :2], axis=1).max() < 0.3 * new.drift.max()
    old, new = (latent.fit_joint(run, [sweeps[:count] for sweeps in series], 0) for count in (5, 6))
    kept = np.isin(new.sequences, old.sequences)
    assert np.abs(new.latent[kept] - old.latent).max() < 0.15 * np.abs(old.latent).max()


def test_results_never_depend_on_the_cache(tmp_path, add_steps, monkeypatch):
    path, folder = tmp_path / "run.h5", tmp_path / "run.h5.cache"
    run = add_steps(path, {"new": [0, 0], "a": [1]}, sensors="AB")
    study_run(run)

    run = add_steps(path, {"b": [2]}, sensors="B")
    fitted, fit_map = [], latent.fit_map
    monkeypatch.setattr(
        latent, "fit_map", lambda *given: fitted.append(given[1][0].sensor) or fit_map(*given)
    )
    grown = document(run)
    assert document(run) == grown
    assert fitted == ["B"]

    for file in folder.iterdir():
        content = bytearray(file.read_bytes())
        content[len(content) // 2] ^= 1
        file.write_bytes(content)
    assert document(run) == grown
    assert fitted == ["B", "A", "B"]


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, add_steps):
    (tmp_path / "run.h5.cache").write_text("a file is in the way")
    assert len(document(add_steps(tmp_path / "run.h5", {"new": [0]}))["sweeps"]) == 1


@pytest.mark.parametrize("steps", [{"new": []}, {"new": [0, 0, 0]}, {"new": [0], "empty": [], "a": [1]}])
def test_thin_runs_give_valid_results(steps, tmp_path, add_steps):
    found = document(add_steps(tmp_path / "run.h5", steps))
    assert [len(row["latent"]) for row in found["sweeps"]] == [3] * sum(map(len, steps.values()))
    assert [row["step"] for row in found["steps"]] == [step for step, sweeps in steps.items() if sweeps]
    assert all(0 <= row["density"] <= 1 and 0 <= row["hull_volume"] <= 1 for row in found["steps"])


def test_without_repeats_noise_opens_no_state(tmp_path, add_steps):
    found = study_run(add_steps(tmp_path / "run.h5", {name: [0] for name in "abcde"})).maps["A", "a"]
    assert found.baseline_drift is None
    assert not found.cluster.any()
    assert not found.indicators.signs.any()


def test_invalid_points_are_not_damage(tmp_path, add_steps):
    def spoil(values, step, repeat):
        values[5] = np.nan
        values[{"new": slice(repeat, None, 40), "holed": slice(50, 80), "lost": slice(None)}.get(step, 5)] = (
            np.nan
        )

    steps = {"new": [0] * 3, "holed": [0], "lost": [0], "cracked": [1]}
    *_, holed, lost, cracked = document(add_steps(tmp_path / "run.h5", steps, spoil=spoil))["sweeps"]
    assert holed["drift"] < 0.1 * cracked["drift"]
    assert lost["latent"] is lost["drift"] is None


def test_a_loose_lead_does_not_swamp_the_other_sweeps(tmp_path, add_steps):
    def spoil(values, step, repeat):
        values *= 1e30 if step == "open" else 1

    steps = {"new": [0] * 3, "open": [0], "cracked": [1]}
    found = study_run(add_steps(tmp_path / "run.h5", steps, spoil=spoil)).maps["A", "new"]
    assert found.drift[:3].max() < 0.1 * found.drift[4] < 1e30 < found.drift[3]
    assert found.cluster.tolist() == [0, 0, 0, 1, 2]


def test_other_grids_and_held_loads_get_maps_of_their_own(tmp_path, add_steps):
    path = tmp_path / "run.h5"
    add_steps(path, {"new": [0]}, sensors="AB")
    add_steps(path, {"late": [0]}, sensors="C", points=200)
    study = study_run(add_steps(path, {"held": [1]}, held=True))
    assert [found.label for found in study.maps.values()] == ["A from new", "A from held", "B", "C"]
    assert study.joint.left_out == ("C",)


def test_a_run_with_only_vibration(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.begin_step("new")
        with writer.recording("new", 0, ["deck"], ["g"], 512) as record:
            record.add(np.random.default_rng(0).normal(size=(1, 20_000)))
    found = document(open_run(tmp_path / "run.h5"))
    assert found["sweeps"] == found["steps"] == []
    assert found["vibration"]["recordings"][0]["channels"][0]["name"] == "deck"


def test_a_long_run_learns_its_one_odd_sweep_from_a_bounded_sample(tmp_path, add_steps):
    run = add_steps(tmp_path / "run.h5", {str(step): [2 * (step == 77)] for step in range(100)})
    found = latent.fit_map(run, run.sweeps, 0)
    assert len(found.model.span.basis) <= 64
    assert found.indicators.overlap_matrix.shape == (64, 64)
    assert np.flatnonzero(found.cluster).tolist() == [77]
    assert np.linalg.norm(found.latent[77]) == pytest.approx(found.drift[77], rel=0.05)


def test_tables_are_flat(cracked_run):
    tables = result_tables(cracked_run, study_run(cracked_run))
    assert len(tables["sweep_results"]) == len(cracked_run.sweeps)
    assert {"latent_3", "rmsd_percent"} <= set(tables["sweep_results"][0])
    for rows in tables.values():
        assert len({tuple(row) for row in rows}) == 1
        assert all(type(cell) in (str, int, float, bool, type(None)) for row in rows for cell in row.values())


def test_saved_maps_apply_to_a_later_run(cracked_run, tmp_path, add_steps):
    latent.SavedMaps.of(cracked_run, study_run(cracked_run).maps.values()).save(tmp_path / "maps")
    saved = latent.SavedMaps.load(tmp_path / "maps")
    later = add_steps(tmp_path / "later.h5", {"next year": [1, 0]}, sensors="AZ")
    assert [placement.cluster for placement in saved.place(later).values()] == [1, 0]
    for points in (200, 900):
        other_grid = add_steps(tmp_path / f"{points}.h5", {"next year": [1, 0]}, points=points)
        cracked, sound = saved.place(other_grid).values()
        assert (cracked.cluster, sound.cluster) == (1, 0)
        assert cracked.drift == pytest.approx(saved.maps["A"].drift[-2], rel=0.15)
    with pytest.raises(InputError, match="same names"):
        saved.place(add_steps(tmp_path / "other.h5", {"new": [0]}, sensors="Z"))


def test_an_archive_names_only_our_own_results(tmp_path):
    save_archive(tmp_path / "foreign", latent.Placement((0, 0, 0), 1.0, None))
    assert load_archive(tmp_path / "foreign").drift == 1
    save_archive(tmp_path / "foreign", pytest.mark.skip.mark)
    with pytest.raises(InputError, match="not one of Loadstep's"):
        load_archive(tmp_path / "foreign")


def test_real_damaged_sweeps_all_drift_further_than_healthy_ones(real_data, tmp_path):
    import_files([real_data / "impedance" / "vanderbilt-damage" / "manifest.csv"], tmp_path / "run.h5")
    maps = study_run(open_run(tmp_path / "run.h5")).maps.values()
    assert len(maps) == 4
    for found in maps:
        assert found.drift[found.step_index == 1].min() > found.drift[found.step_index == 0].max()


def test_the_papers_view_of_a_sensor_is_its_part_of_the_joint_space(tmp_path, add_steps):
    study = study_run(add_steps(tmp_path / "run.h5", {"new": [0], "a": [0], "b": [3]}, sensors="AB"))
    maps = latent.maps_from_joint(study.maps, study.joint)
    assert max(found.drift.max() for found in maps.values()) == pytest.approx(100)
    for found in maps.values():
        assert found.cluster.tolist() == [0, 0, 1]
        assert found.indicators.ellipse_overlap[2] < 0.05 < found.indicators.ellipse_overlap[1]
