"""Sheets are read back by another library than wrote them."""

import zipfile
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineWorkbook

from loadstep.acquisition.exchange.export import workbook
from loadstep.acquisition.exchange.export.workbook import NO_NUMBERS, SheetContent, write_workbook


def written(path, *contents):
    with path.open("wb") as file:
        write_workbook(contents, file)
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            ElementTree.fromstring(archive.read(name))
    with CalamineWorkbook.from_path(path) as book:
        return {n: book.get_sheet_by_name(n, load_merged_cells=False).to_python() for n in book.sheet_names}


def test_text_stays_text_and_invalid_numbers_are_empty(tmp_path):
    texts = ["=1+1", " a & <b> ", "100 %s %", "\0\x01\r\n", "_x0041_", '<c r="A1"><v>NAN</v></c>', "Ω🙂"]
    numbers = np.array([[np.nan, 1e-300, -np.inf, -0.1], [1, np.inf, 3e200, 4]])
    blocks = [(texts, numbers), ([True, None, 7, np.nan, 2.5], NO_NUMBERS)]
    header = [*texts, *"abcd"]
    assert written(tmp_path / "a.xlsx", SheetContent("a/b", [header], 3, blocks))["a_b"] == [
        header,
        [*texts, "", 1e-300, "", -0.1],
        [*texts, 1, "", 3e200, 4],
        [True, "", 7, "", 2.5, *[""] * 6],
    ]


def test_rows_past_the_end_of_a_sheet_go_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 5)
    monkeypatch.setattr(workbook, "_CELLS_AT_ONCE", 4)
    header, rows = [["title", ""], ["step", "n"]], [["ab"[n >= 20], n] for n in range(34)]
    blocks = [(["a"], np.arange(20.0)[:, None]), (["b"], np.arange(20.0, 34)[:, None])]
    last = SheetContent("last", [["x"]], 1, [([1], NO_NUMBERS)])
    *sheets, after = written(tmp_path / "a.xlsx", SheetContent("log", header, 34, blocks), last).values()
    assert sheets == [header + rows[start : start + 3] for start in range(0, 34, 3)]
    assert after == [["x"], [1]]
