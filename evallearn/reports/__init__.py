"""One self-contained HTML page about a run, a model or a dataset."""

from evallearn.reports.page import write_report

__all__ = ["write_report"]
