"""`export`: games, positions, feature matrices and weights, for other programs."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from evallearn.datasets import GameBatch, GameRecord
from evallearn.datasets.replay import REPLAY_POSITIONS, replay
from evallearn.datasets.shards import SHARD_PATTERN
from evallearn.errors import InputError, argument, unknown_name
from evallearn.features.matrix import extract_rows
from evallearn.features.registry import FeatureChoice, matrix_features
from evallearn.formats.binary import packed_formats, write_packed
from evallearn.formats.game_writing import write_games
from evallearn.formats.notation import notations, require_notation
from evallearn.formats.positions import POSITION_FORMATS, position_tables, write_positions
from evallearn.formats.source_files import SOURCE_SUFFIXES
from evallearn.formats.sources import Source, open_source
from evallearn.formats.text import output_stream, plain_suffix
from evallearn.formats.tuned import TunedWeights
from evallearn.games import Game
from evallearn.inputs import protects_inputs
from evallearn.models import Model
from evallearn.native.threads import StopFlag
from evallearn.progress import progress_bar
from evallearn.storage import PathLike, refuse_overwrite
from evallearn.tools.files.exporting_weights import (
    MODEL_FORMATS,
    WeightExport,
    export_weights,
    find_weights,
)
from evallearn.training.labels import Labelling

_OTHER_FORMATS = tuple(dict.fromkeys([*POSITION_FORMATS, "matrix", *MODEL_FORMATS]))

_ALIASES = {each[1:]: "c" for each in SOURCE_SUFFIXES} | {"rs": "rust", "npz": "matrix"}


@dataclass(frozen=True)
class ExportResult:
    """What `export` wrote."""

    path: Path
    format: str
    count: int
    items: str  # what was counted: "games", "positions" or "weights"
    left_out: int = 0  # positions that lack a label which the format needs
    notes: tuple[str, ...] = ()  # on other files written, and on how a source file was read

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path), "notes": list(self.notes)}


@protects_inputs
def export(
    source: Model | TunedWeights | Source | PathLike,
    out: PathLike,
    format: str | None = None,
    *,
    game: str | Game | None = None,
    quiet_only: bool = False,
    features: FeatureChoice | None = None,
    label: str = "outcome",
    unit: int = 1,
    like: PathLike | Sequence[PathLike] | None = None,
    first_square: str | None = None,
    mirror: bool = True,
    tests: PathLike | None = None,
    force: bool = False,
    progress: bool = False,
) -> ExportResult:
    """Write a dataset, a model, a run folder or an importable file in another format.

    Games go out as "pgn" or "pdn"; their positions as "epd", "bullet", "bulletformat",
    "viriformat", "csv" or "parquet", or as a "matrix" of `features` with a `label`. A chess or
    checkers model goes out as an "evaluator", which is a C file with a header beside it. Any
    model's weights go out as "c", "rust" or "csv". By default, the suffix of `out` decides.

    Args:
        source: It may also be a name such as `default`, which is chess's unless `game` is given.
        unit: Weights are multiplied by this, and rounded.
        like: C, C++ or Rust files to copy, with the new weights in place of the old. With several,
            `out` is a folder.
        first_square: Where their chess tables begin, "a1" or "a8". By default their values tell.
        mirror: Keep an array symmetric, if only one colour or one wing of it has tuned weights.
        tests: A file to write test positions to, with their scores by feature.

    Returns:
        The file's path and format, and how much was written.

    Raises:
        InputError: The format does not suit the source, or `out` exists and `force` is not set.
    """
    out = Path(out)
    likes = tuple(map(Path, [like] if isinstance(like, str | os.PathLike) else like or ()))
    format = _known_format(format or plain_suffix(likes[0] if likes[1:] else out).lstrip("."))
    if not likes[1:]:
        refuse_overwrite(out, force)
    named = source.path if isinstance(source, Source) else source
    path = None if isinstance(named, Model | TunedWeights) else Path(named)
    _check_outputs(path, [out, tests])
    if (weights := find_weights(named, format, game)) is not None:
        tests = Path(tests) if tests else None
        wanted = WeightExport(out, format, unit, likes, first_square, mirror, tests, force)
        count, notes = export_weights(weights, wanted)
        return ExportResult(out, format, count, "weights", notes=tuple(notes))
    for name, value in {"like": like, "tests": tests, "first_square": first_square}.items():
        if value:
            raise InputError(f"{argument(name)} is for a model, not for games")
    assert not isinstance(source, Model | TunedWeights)
    games = open_source(source, game)
    game, batches = games.game, _batches(games, progress)
    if format in POSITION_FORMATS:
        count, left_out = write_positions(position_tables(game, batches, quiet_only), out, format)
    elif format == "matrix":
        model = Model.zeros(game, matrix_features(game, features))
        count, left_out = _write_matrix(model, batches, Labelling(label), quiet_only, out)
    elif format in MODEL_FORMATS:
        raise InputError(f"{format} is a format for a model, and {path} holds games")
    elif packed := packed_formats(game).get(format):
        count, left_out = write_packed(packed, batches, out, quiet_only)
    elif (fitting := require_notation(game).name) != format:
        raise InputError(f"{game.name} games are written as {fitting}, and not as {format}")
    else:
        return ExportResult(out, format, write_games(game, _checked(game, batches), out), "games")
    return ExportResult(out, format, count, "positions", left_out)


def _known_format(name: str) -> str:
    """The format that has this name or suffix."""
    name = _ALIASES.get(name.lower(), name.lower())
    if name in _OTHER_FORMATS:
        return name
    writable = {known: each for known, each in packed_formats().items() if each.is_writable}
    name = next((known for known, each in writable.items() if f".{name}" in each.suffixes), name)
    known = [*(each.name for each in notations().values()), *writable, *_OTHER_FORMATS]
    if name not in known:
        raise unknown_name(argument("format"), name, known)
    return name


def _check_outputs(source: Path | None, outputs: list[PathLike | None]) -> None:
    """Refuse two outputs of one name, and one that a source folder would take for its own file."""
    written = [Path(os.path.realpath(each)) for each in outputs if each is not None]
    if len(set(written)) < len(written):
        raise InputError(f"{written[0]} cannot be both outputs; give another name")
    for out in written:
        is_stored_kind = out.match(SHARD_PATTERN) or (out.suffix == ".json" and out.exists())
        if source and source.is_dir() and is_stored_kind and out.is_relative_to(source.resolve()):
            raise InputError(f"{out} would be part of the source, {source}; give another name")


def _checked(game: Game, batches: Iterator[GameBatch]) -> Iterator[GameRecord]:
    for batch in batches:
        replay(game, batch)  # it refuses an illegal move
        yield from batch


def _batches(source: Source, shown: bool) -> Iterator[GameBatch]:
    with progress_bar(shown, None, " positions", "export", unit_scale=True) as bar:
        for batch in source.batches():
            for part in batch.split(REPLAY_POSITIONS):
                yield part
                bar.update(part.positions)


def _write_matrix(
    model: Model, batches: Iterator[GameBatch], labelling: Labelling, quiet_only: bool, out: Path
) -> tuple[int, int]:
    """One .npz that `scipy.sparse.load_npz` reads, with `y`, `groups` and `names` beside it."""
    from scipy.sparse import vstack

    game = model.game
    keep_forcing = any(each.needs_forcing_rows for each in model.features)
    matrices, targets, groups, games_before, left_out = [], [], [], 0, 0
    for batch in batches:
        replayed = replay(game, batch)
        chosen = np.flatnonzero(replayed.quiet(batch, keep_forcing) | (not quiet_only))
        labels = labelling.labels(game, batch, replayed.boards, chosen, StopFlag())
        known = np.isfinite(labels)
        matrix = extract_rows(game, model.features, replayed.boards, chosen[known]).matrix()
        matrices.append(matrix.astype(np.float32))
        targets.append(labels[known].astype(np.float32))
        owners = np.searchsorted(batch.position_offsets, chosen[known], side="right") - 1
        groups.append(owners + games_before)
        games_before, left_out = games_before + len(batch), left_out + int((~known).sum())
    if not sum(map(len, targets)):
        raise InputError(f"no position has the label {labelling.label}; try another")
    whole = vstack(matrices, format="csr")
    packed = io.BytesIO()
    np.savez_compressed(
        packed,
        format=b"csr",
        shape=whole.shape,
        data=whole.data,
        indices=whole.indices.astype(np.int32),
        indptr=whole.indptr.astype(np.int32 if whole.nnz < 2**31 else np.int64),
        y=np.concatenate(targets),
        groups=np.concatenate(groups),
        names=model.column_names(),
    )
    with output_stream(out) as stream:
        stream.write(packed.getbuffer())
    return whole.shape[0], left_out
