import base64
import re
from dataclasses import dataclass
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.signal import lfilter

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis.report import write_report
from loadstep.sim import FrpBeam


class Page(HTMLParser):
    """A report as its reader meets it: the words in each section, table row and figure."""

    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.links, self.figures = path.read_text("utf-8"), set(), [], {}
        self._words, self._rows, self._section, self._cell = {}, {}, "head", None
        self.photos = {}
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag in ("section", "header"):
            self._section = attributes.get("id", "top")
        elif tag == "tr":
            self._rows.setdefault(self._section, []).append([])
        elif tag in ("td", "th"):
            self._cell = []
            self._rows[self._section][-1].append(self._cell)
        elif tag == "img" and attributes["src"].startswith("data:image/jpeg"):
            self.photos[attributes["alt"]] = base64.b64decode(attributes["src"].partition(",")[2])
        elif tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.figures[attributes["alt"]] = [text.text for text in svg.findall(".//{*}text")]

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._cell = None

    def handle_data(self, text):
        self._words.setdefault(self._section, []).append(text)
        if self._cell is not None:
            self._cell.append(text)

    @property
    def sections(self):
        return list(self._words)[2:]

    def text(self, section):
        return _joined(self._words[section])

    def rows(self, section):
        return [[_joined(cell) for cell in row] for row in self._rows[section]]


def _joined(pieces):
    return re.sub(r"\s+", " ", "".join(pieces)).strip()


@dataclass
class Specimen:
    """Adds simulated measurements to a run."""

    writer: object

    def __post_init__(self):
        self.rng, self.beam = np.random.default_rng(0), FrpBeam(seed=3)

    def sweep(self, sensor, step, load_kn=0, repeats=1, patch=3):
        frequency_hz = np.linspace(10e3, 100e3, 401)
        for repeat in range(repeats):
            ohm = self.beam.measure(patch, frequency_hz, load_kn, 20, self.rng)
            quantities = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
            self.writer.add_sweep(sensor, step, repeat, frequency_hz, quantities)

    def record(self, channel, step, mode_hz, repeats=1):
        poles = [1, -2 * 0.98 * np.cos(2 * np.pi * mode_hz / 256), 0.98**2]
        for repeat in range(repeats):
            with self.writer.recording(step, repeat, [channel, "dead"], ["g", "m/s^2"], 256) as record:
                record.add([0.01 * lfilter([1], poles, self.rng.normal(size=8192)), np.zeros(8192)])


@pytest.fixture(scope="session")
def specimen():
    return Specimen


@pytest.fixture(scope="session")
def page_of():
    return Page


@pytest.fixture(scope="session")
def report_of():
    return lambda path: Page(write_report(open_run(path), path.with_suffix(".html")))


@pytest.fixture(scope="session")
def awkward_run(tmp_path_factory):
    """Its names are markup, formulas and long, and its first sensor is given a second baseline."""
    path = tmp_path_factory.mktemp("awkward") / "run.h5"
    first, second = "<i>$x^$", "_传感器 on the west face, near the support"
    steps = {"new": 0, "$1_$ & <b>": 6, "Second cycle, after the weekend": 60, "repaired": 60, "W" * 64: 94}
    with extend_run(path, title="<script>alert(1)</script> {{ 7 * 7 }}", simulated=True) as writer:
        beam = Specimen(writer)
        writer.describe_sensor(first, position_m=0.55)
        writer.describe_sensor(second, position_m=0.56)
        for step, load_kn in steps.items():
            writer.begin_step(step, new_baseline=[first] * (step == "repaired"), notes="<img src=x>\x07")
            beam.sweep(first, step, load_kn, 4 if step in ("new", "repaired") else 1)
            beam.sweep(second, step, load_kn, 4 if step == "new" else 1, patch=4)
            beam.record("$a$\x07<u>", step, 40 - load_kn / 20, 6 if step == "new" else 1)
    return path
