"""The impedance paper's analysis, on the simulated beam."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..acquisition import InputError, Run, extend_run, open_run
from ..analysis import Autoencoder, Study, VariationalAutoencoder, study_run
from ..analysis.latent import fit_joint, joint_models, maps_from_joint, min_max_scale
from ..analysis.report import save_figure, save_paper_figures
from ..analysis.study import sweeps_by_series
from ..sim import PAPER_LOADS_KN, FrpBeam

# The 11 of its 17 load steps that the paper analyses, counted from 0.
PAPER_STEPS = (0, 1, 2, 5, 6, 7, 8, 9, 11, 15, 16)
PAPER_FINDINGS = """\
The paper found, on its real beam:
- Density falls only at the last step, except at sensors 3 and 4, where it falls earlier.
- Overlap between the last two steps is about zero on the left of the strip (the low sensor numbers).
- Sensor 4, where debonding began, forms three clusters, and its last four steps do not overlap.
- Hull volume fluctuates more than density does."""


def reproduce_frp(
    folder: Path, seed: int, published: bool = False, device: str = "cpu", epochs: int | None = None
) -> tuple[Study, list[Path]]:
    """Leaves the run and its figures in the folder. `published` trains the paper's own networks."""
    run = _simulated_run(folder / "run.h5", seed)
    models = joint_models(seed)
    if published:
        settings = {"preset": "published", "random_state": seed}
        models = Autoencoder(**settings), VariationalAutoencoder(**settings)
    for model in models:
        model.set_params(device=device, epochs=epochs or model.epochs)
    joint = fit_joint(run, list(sweeps_by_series(run).values()), seed, models)
    if joint is None:
        raise InputError(f"{run.path} has lost its sweeps. Name another folder with --out.")
    study = study_run(run, seed)
    study = replace(study, joint=joint, maps=maps_from_joint(study.maps, joint) if published else study.maps)

    paths = [*save_paper_figures(study, folder, simulated=True), folder / "training.png"]
    save_figure(_training_figure(run, *models), paths[-1], simulated=True)
    return study, paths


def _simulated_run(path: Path, seed: int) -> Run:
    title = f"The FRP paper's steps on simulated beam {seed}"
    if path.exists():
        run = open_run(path)
        if run.title != title:
            raise InputError(f"{path} is another run, and was left as it is. Name another folder with --out.")
        return run
    beam, rng, frequency_hz = FrpBeam(seed), np.random.default_rng(seed), np.linspace(10e3, 100e3, 7201)
    path.parent.mkdir(parents=True, exist_ok=True)
    with extend_run(path, title=title, simulated=True) as writer:
        for step in PAPER_STEPS:
            load_kn = PAPER_LOADS_KN[step]
            name = f"{load_kn:g}kN" if step else "baseline"
            writer.begin_step(name, reached_load_kn=load_kn)
            for patch in range(len(beam.positions_m)):
                impedance_ohm = beam.measure(patch, frequency_hz, load_kn, beam.ambient_c(step, 0), rng)
                values = {"resistance_ohm": np.real(impedance_ohm), "reactance_ohm": np.imag(impedance_ohm)}
                writer.add_sweep(str(patch + 1), name, 0, frequency_hz, values)
    return open_run(path)


def _training_figure(run: Run, autoencoder: Autoencoder, generator: VariationalAutoencoder) -> Figure:
    spectra = run.spectra([sweep for sweep in run.sweeps if sweep.sensor == "4"][:1])
    scaled, frequency_khz = min_max_scale(spectra.values), spectra.frequency_hz / 1e3
    figure = Figure((10, 6.5), layout="constrained")
    (measured, synthetic), losses = figure.subplots(2, 2)
    measured.plot(frequency_khz, scaled[0], linewidth=0.6)
    measured.set(title="Sensor 4's baseline, scaled", xlabel="Frequency (kHz)", ylabel="Scaled resistance")
    synthetic.plot(frequency_khz, generator.sample(scaled, 5).T, linewidth=0.6)
    synthetic.set(title="Five synthetic spectra drawn from it", xlabel="Frequency (kHz)")
    synthetic.sharey(measured)
    for axes, model, name in zip(losses, (autoencoder, generator), ("Autoencoder", "VAE"), strict=True):
        axes.plot(model.loss_curve_, linewidth=0.8)
        axes.set(title=f"{name} of all sensors", xlabel="Epoch", ylabel="Loss")
    return figure
