"""Windows refuses to open a file for the moment in which another process renames or deletes it."""

from pathlib import Path

from loadstep.acquisition import open_run
from loadstep.acquisition.storage import open_writer


def test_a_part_that_is_refused_at_first_is_read(tmp_path, monkeypatch):
    read_bytes, refused = Path.read_bytes, set()

    def refusing_once(path):
        if path.parent.suffix == ".parts" and path not in refused:
            refused.add(path)
            raise PermissionError(13, "Access is denied", str(path))
        return read_bytes(path)

    with open_writer(tmp_path / "run.h5") as writer:
        writer.begin_step("one")
        writer.add_sweep("1", "one", 0, [1, 2], {"resistance_ohm": [3, 4]})
        monkeypatch.setattr(Path, "read_bytes", refusing_once)
        run = open_run(tmp_path / "run.h5")
        assert run.spectra(run.sweeps).values.tolist() == [[3, 4]]
    assert refused
