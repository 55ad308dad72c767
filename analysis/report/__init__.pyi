from .figures import save_figure, save_paper_figures
from .writing import write_report

__all__ = ["save_figure", "save_paper_figures", "write_report"]
