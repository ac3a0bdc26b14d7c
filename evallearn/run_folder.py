"""Where a run keeps each of its files. `evallearn.Run` reads and writes what is in them."""

from pathlib import Path
from typing import Any

from evallearn.storage import PathLike, read_document

RUN_VERSION = 1
_GENERATIONS, _MODEL, _REPORT = "generations", "model.json", "report.html"
RUN_CONTENTS = (_GENERATIONS, _MODEL, _REPORT)  # besides the manifest


class RunFolder:
    """The layout alone, so that a model or a dataset can be opened by its run's path."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        self.manifest_file = self.path / "run.json"
        self.model_file = self.path / _MODEL
        self.report_file = self.path / _REPORT

    def exists(self) -> bool:
        return self.manifest_file.is_file()

    def manifest(self) -> dict[str, Any]:
        return read_document(self.manifest_file, "run", RUN_VERSION)

    def generation(self, number: int) -> Path:
        """The folder with a generation's games, as a dataset, and the model fitted after them."""
        return self.path / _GENERATIONS / f"{number:04}"

    def generation_model_file(self, number: int) -> Path:
        return self.generation(number) / _MODEL

    def generation_folders(self) -> list[Path]:
        """Those that exist, oldest first. The last may be unfinished."""
        return sorted(self.path.glob(f"{_GENERATIONS}/*"))
