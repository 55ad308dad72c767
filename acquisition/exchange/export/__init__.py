"""A run's data and results as CSV, Excel or MATLAB files."""

from .exporting import export_run

__all__ = ["export_run"]
