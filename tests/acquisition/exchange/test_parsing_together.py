"""Files that are parsed in one call give what each gives alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.acquisition.exchange.tables import parse_together, read_tables, read_unparsed

ROWS = st.sampled_from(["7,8.5,9"] * 12 + ["", "1,,3", "4,5", "a,b,c", "1,2,3\r4,5,6", '"6",7,"8', "2;3,5;4"])
TEXTS = st.builds(
    lambda head, rows, foot, end: end.join([*head, "1,2.5,3", *rows, *foot]),
    st.sampled_from([[], ["f,R,X"], ["title", "", "f,R,X"], ["step,f,R"]]),
    st.lists(ROWS, max_size=4),
    st.sampled_from([[], [""], ["END", ""]]),
    st.sampled_from(["\n", "\r\n"]),
)


def facts(table):
    return table.header, table.footer, table.lines.tolist(), str(table.values), table.flaws, table.dialect


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_each_table_is_that_of_its_file(tmp_path_factory, texts):
    paths = [tmp_path_factory.getbasetemp() / f"together{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(text.encode())
    unparsed = [read_unparsed(path, ".") for path in paths]
    for path, file, table in zip(paths, unparsed, parse_together(unparsed), strict=True):
        assert bool(table) == bool(parse_together([file])[0])
        if table:
            assert [facts(table)] == [facts(alone) for alone in read_tables(path, decimal=".")]


def test_sweeps_of_any_length_stay_apart_and_a_fault_names_its_file_and_line(tmp_path):
    for number in range(20):
        rows = [f"{10_000 + point},{number + 1},-{point + 1}" for point in range(30 + number)]
        (tmp_path / f"{number}_a.csv").write_text("\n".join(["Frequency (Hz),R (ohm),X (ohm)", *rows]))
    import_files(tmp_path, tmp_path / "run.h5", pattern="{sensor}_{step}.csv")
    run = open_run(tmp_path / "run.h5")
    assert len(run.sweeps) == 20
    for sweep in run.sweeps:
        number = int(sweep.sensor)
        assert np.array_equal(run.spectra([sweep]).values[0], np.full(30 + number, number + 1))

    path = tmp_path / "11_a.csv"
    path.write_text(path.read_text().replace("10005,", "10900,"))
    with pytest.raises(InputError, match=r"11_a\.csv: line 8: the frequency 10006 Hz follows"):
        import_files(tmp_path, tmp_path / "other.h5", pattern="{sensor}_{step}.csv")
