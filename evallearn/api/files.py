"""Other programs' files, and what is raised when input is bad."""

from evallearn.errors import DataWarning, InputError
from evallearn.formats.game_writing import write_games
from evallearn.formats.reading import Problem
from evallearn.formats.sources import FileSource, open_source
from evallearn.workflows.files.exporting import ExportResult, export
from evallearn.workflows.files.importing import ImportResult, import_files
from evallearn.workflows.files.info import info

__all__ = [
    "DataWarning", "ExportResult", "FileSource", "ImportResult", "InputError", "Problem", "export",
    "import_files", "info", "open_source", "write_games",
]  # fmt: skip
