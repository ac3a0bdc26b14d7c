"""The model file: JSON with named weights, probe positions and provenance. See docs/formats.md."""

import base64
import json
import lzma
import random
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError, argument
from evallearn.features.form import Floats
from evallearn.features.plugins import NO_FILE, source_name
from evallearn.features.registry import Feature, built_in_feature, get_feature, list_features
from evallearn.games import Game, get_game
from evallearn.games.blame import UserCodeError
from evallearn.games.registry import is_known
from evallearn.run_folder import RunFolder
from evallearn.storage import read_document, write_text

MODEL_VERSION = 2  # a model in which no feature scales the score is written as version 1

_LARGEST_NAMED_TABLE = 4096
_DECIMALS = 3
_PACKED_UNIT = 2  # packed weights count in halves of a point
_PROBE_GAMES, _PROBES_PER_GAME, _PROBE_PLIES = 4, 4, 160
_WEIGHT_PAIR = re.compile(r"\[\n\s+(-?[\d.e-]+),\n\s+(-?[\d.e-]+)\n\s+\]")


Scorer = Callable[[list[str]], NDArray[np.int64]]


def rounded(weights: Floats) -> Floats:
    """One feature's weights, as the file keeps them."""
    if len(weights) <= _LARGEST_NAMED_TABLE:
        return weights.round(_DECIMALS) + 0.0  # adding 0 turns -0.0 into 0.0
    return _units(weights).astype(np.float64) / _PACKED_UNIT


def _units(weights: Floats) -> NDArray[np.int32]:
    return np.rint(weights * _PACKED_UNIT).astype("<i4")


def _describe(feature: Feature, weights: Floats) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": feature.name}
    if feature.scales:
        entry["scales"] = True
    if not feature.is_built_in:
        entry |= {"plugin": source_name(feature.function), "values": feature.vet().digest}
    if feature.size <= _LARGEST_NAMED_TABLE:
        return entry | {"weights": dict(zip(feature.labels(), weights.tolist(), strict=True))}
    packed = base64.b64encode(lzma.compress(_units(weights).tobytes(), preset=2)).decode()
    return entry | {"size": feature.size, "packed": packed}


def probe_positions(game: Game) -> list[str]:
    """A few positions from every stage of some random games."""
    generator, found = random.Random(0), []
    for _ in range(_PROBE_GAMES):
        line = [game.position()]
        while len(line) < _PROBE_PLIES and not line[-1].is_over():
            line.append(line[-1].play(generator.choice(sorted(line[-1].legal_moves()))))
        found += generator.sample(line, min(_PROBES_PER_GAME, len(line)))
    return [str(position) for position in found]


def write_model(
    path: Path, game: Game, tables: Mapping[Feature, Floats], facts: dict[str, Any], scores: Scorer
) -> None:
    """`facts` are the link and the provenance."""
    probes = probe_positions(game) + [x for each in tables for x in each.examples]
    document = {
        "format": "evallearn-model",
        "version": MODEL_VERSION if any(each.scales for each in tables) else 1,
        "game": game.name,
        **({"plugin": source_name(game.declaration)} if game.declaration else {}),
        **facts,
        "features": [_describe(each, weights) for each, weights in tables.items()],
        "probes": dict(zip(probes, scores(probes).tolist(), strict=True)),
    }
    text = json.dumps(document, indent=1, ensure_ascii=False)
    write_text(path, _WEIGHT_PAIR.sub(r"[\1, \2]", text) + "\n")


@contextmanager
def model_document(path: Path) -> Iterator[dict[str, Any]]:
    """The JSON of a model file, or of a run's. An error in using it is blamed on the file."""
    if path.is_dir():
        path = RunFolder(path).model_file
    document = read_document(path, "model", MODEL_VERSION)
    try:
        yield document
    except UserCodeError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: {error} is missing") from None
    except (TypeError, ValueError, AttributeError, OverflowError, lzma.LZMAError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_weights(
    document: dict[str, Any], wanted: Game | None
) -> tuple[Game, tuple[Feature, ...], Floats]:
    if wanted is not None and document["game"] != wanted.name:
        raise InputError(f"this is a model of {document['game']}, not of {wanted.name}")
    if "plugin" in document and not is_known(document["game"]):
        raise _needs_plugin("game", document["game"], document["plugin"])
    game = get_game(document["game"])
    features = tuple(_find_feature(game, entry) for entry in document["features"])
    if len(set(features)) < len(features):
        raise InputError("a feature is listed twice")
    parts = [np.zeros((0, 2)), *map(_read_table, features, document["features"])]
    return game, features, np.concatenate(parts)


def _needs_plugin(kind: str, name: str, source: str) -> InputError:
    """A model never runs the file that it names: that is for its user to decide."""
    advice = "run the code that declares it first"
    if source != NO_FILE:
        advice = f"give that file's path to load_plugin, or as a command's {argument('plugin')}"
    return InputError(f"it needs the {kind} {name!r}, from {source}; {advice}")


def _find_feature(game: Game, entry: dict[str, Any]) -> Feature:
    name = entry["name"]
    if "plugin" in entry and name not in (x.name for x in list_features(game) if not x.is_built_in):
        raise _needs_plugin("feature", name, entry["plugin"])
    feature = get_feature(game, name) if "plugin" in entry else built_in_feature(game, name)
    if entry.get("scales", False) != feature.scales:
        was, now = ("added to", "scales") if feature.scales else ("scaled", "adds to")
        raise InputError(f"{name} {was} the score when the model was trained, and now {now} it")
    if "values" in entry and entry["values"] != feature.vet().digest:
        raise InputError(
            f"the values of {name} ({feature.place}) have changed since the model was "
            "trained; restore the feature, or train again"
        )
    return feature


def _read_table(feature: Feature, entry: dict[str, Any]) -> Floats:
    if "packed" in entry:
        size = 8 * feature.size
        data = lzma.LZMADecompressor().decompress(base64.b64decode(entry["packed"]), size + 1)
        if len(data) != size:
            raise InputError(f"{feature.name} needs {feature.size:,} pairs of weights")
        return np.frombuffer(data, "<i4").reshape(-1, 2).astype(np.float64) / _PACKED_UNIT
    named, labels = entry["weights"], feature.labels()
    if odd := set(named) ^ set(labels):
        label = min(odd)
        problem = "has no entry" if label in named else "lacks the weights of"
        raise InputError(f"{feature.name} {problem} {label!r}")
    for label, pair in named.items():
        if not isinstance(pair, list) or [type(x) in (int, float) for x in pair] != [True, True]:
            raise InputError(f"the weight '{feature.name}: {label}' must be a pair of numbers")
    return np.array([named[label] for label in labels], np.float64)


def check_probes(probes: dict[str, int], scores: Scorer) -> None:
    for (text, stored), score in zip(probes.items(), scores(list(probes)), strict=True):
        if score != stored:
            raise InputError(
                f"the probe {text} scores {score}, and scored {stored} when the model was saved: "
                'a weight or a feature has changed. If you edited it, delete "probes" too'
            )
