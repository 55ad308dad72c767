from .figures import save_figure, save_paper_figures
from .writing import write_comparison, write_report

__all__ = ["save_figure", "save_paper_figures", "write_comparison", "write_report"]
