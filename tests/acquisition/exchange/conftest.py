import numpy as np
import pytest


@pytest.fixture
def write(tmp_path):
    def write_file(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write_file


@pytest.fixture
def write_sweep(write):
    """A small R and X file whose numbers differ with `level`."""

    def write_file(name, level, start_hz=10_000):
        rows = "".join(f"{start_hz + 500 * n},{level + np.sin(n):.6f},{-900 + n}\n" for n in range(12))
        return write(name, "Frequency (Hz),R (ohm),X (ohm)\n" + rows)

    return write_file


@pytest.fixture
def write_workbook(tmp_path):
    def write_file(name, sheets):
        import xlsxwriter

        with xlsxwriter.Workbook(tmp_path / name) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
        return tmp_path / name

    return write_file
