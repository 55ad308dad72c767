"""How a spectrum changes with temperature beyond a common shift, as far as its baseline shows."""

from math import sqrt

import numpy as np

from .curves import Reals, Values
from .template import Template

# Warming moves resonances almost alike. This much of the common shift may be uneven before it counts.
THERMAL_UNEVENNESS = 0.22
# From a measured unevenness to the most that is allowed.
UNEVENNESS_MARGIN = 1.7
_MOST_UNEVENNESS = 0.5
_LEAST_EXTENT = 1e-4


class Response:
    """A polynomial for each bin, in the common shift: the specimen is its own thermometer.

    `deviations` are the baseline sweeps' residuals less their mean, [sweep, bin].
    """

    def __init__(self, shifts: Reals, deviations: Values, template: Template) -> None:
        self._shifts, self._extent = shifts, float(np.ptp(shifts))
        count, varied = len(shifts), self._extent > _LEAST_EXTENT

        def uneven_variance(degree: int) -> float:
            self._fit(degree, deviations)
            return sum(template.energy(template.uneven_part(row)) for row in self.scatter) / self.spare

        def variance(degree: int) -> float:
            self._fit(degree, deviations)
            # A term must earn its place, since it adds noise to every prediction.
            return sum(map(template.energy, self.scatter)) / self.spare / 0.85**degree

        # Even three sweeps that creep show a structure of mixed materials, which warms unevenly.
        explained = (count - 1) * (uneven_variance(0) - 2 * uneven_variance(1)) if varied else 0.0
        seen = sqrt(max(explained, 0) / (count * shifts.var())) if varied else 0.0
        self.unevenness = min(max(UNEVENNESS_MARGIN * seen, THERMAL_UNEVENNESS), _MOST_UNEVENNESS)
        self._fit(min(range(min(2, (count - 2) // 3) + 1 if varied else 1), key=variance), deviations)

    def terms(self, shift: float) -> Reals:
        """The polynomial's terms, which stay constant beyond the shifts that the baseline can vouch for."""
        return self._powers(np.clip([shift], *self.known_shifts))[0] - self._usual

    def _fit(self, degree: int, deviations: Values) -> None:
        self._degree = degree
        reach = 0.2 * self._extent if degree else 0.0
        self.known_shifts = float(self._shifts.min() - reach), float(self._shifts.max() + reach)
        self._usual = self._powers(self._shifts).mean(axis=0)
        terms = self._powers(self._shifts) - self._usual
        # The share of a sweep's noise that a prediction from `terms` inherits is terms @ leverage @ terms.
        self.leverage = np.linalg.pinv(terms.T @ terms)
        self.coefficients = self.leverage @ terms.T @ deviations
        self.scatter = deviations - terms @ self.coefficients
        self.spare = len(self._shifts) - 1 - degree

    def _powers(self, shifts: Reals) -> Reals:
        scaled = (shifts - self._shifts.mean()) / max(self._extent, _LEAST_EXTENT)
        return scaled[:, None] ** np.arange(1, self._degree + 1)
