"""`Execution`: the options that every long command shares."""

from dataclasses import dataclass
from typing import TypedDict

from evallearn.errors import InputError, argument
from evallearn.native.threads import job_count


class MatchKeywords(TypedDict):
    seed: int
    jobs: int | None
    scheduler: str | None
    progress: bool


@dataclass(frozen=True)
class Execution:
    """How a command runs, as opposed to what it computes. Public functions take these flat.

    Attributes:
        seed: The source of every random choice.
        jobs: The worker threads, or None for enough to fill every core.
        scheduler: The address of a Dask cluster that plays the games.
        force: Whether existing output may be replaced.
        resume: Whether existing output is continued.
        progress: Whether to show progress bars.
    """

    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    force: bool = False
    resume: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if self.force and self.resume:
            raise InputError(f"choose one of {argument('force')} and {argument('resume')}")
        if self.jobs is not None:
            job_count(self.jobs)

    @property
    def threads(self) -> int:
        return job_count(self.jobs)

    def for_match(self) -> MatchKeywords:
        """The keywords of a `match` that is a step of this command, and stores nothing."""
        return MatchKeywords(
            seed=self.seed, jobs=self.jobs, scheduler=self.scheduler, progress=self.progress
        )
