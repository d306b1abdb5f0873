"""One self-contained HTML file with the results of every analysis."""

from rankdrift.report.writing import write_figures, write_report

__all__ = ["write_figures", "write_report"]
