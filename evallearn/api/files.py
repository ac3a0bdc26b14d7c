"""Importing and exporting."""

from evallearn.formats.games import write_games
from evallearn.formats.sources import open_source
from evallearn.workflows.files.exporting import ExportResult, export
from evallearn.workflows.files.importing import ImportResult, import_files

__all__ = ["ExportResult", "ImportResult", "export", "import_files", "open_source", "write_games"]
