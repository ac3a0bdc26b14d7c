"""The model file: JSON with named weights, probe positions and provenance. See docs/formats.md."""

import base64
import json
import lzma
import random
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evallearn.errors import InputError
from evallearn.features.feature import Feature
from evallearn.features.plugins import NO_FILE, source_name
from evallearn.features.registry import get_feature, list_features
from evallearn.games import Game, game_names, get_game
from evallearn.games.blame import UserCodeError, place_of
from evallearn.games.registry import BUILT_IN_GAMES
from evallearn.models.model import Model
from evallearn.run_folder import RunFolder
from evallearn.storage import read_document, write_text

MODEL_VERSION = 1

_LARGEST_NAMED_TABLE = 4096
_DECIMALS = 3
_PACKED_UNIT = 2  # packed weights count in halves of a point
_PROBE_GAMES, _PROBES_PER_GAME, _PROBE_PLIES = 4, 4, 160
_WEIGHT_PAIR = re.compile(r"\[\n\s+(-?[\d.e-]+),\n\s+(-?[\d.e-]+)\n\s+\]")


def as_stored(model: Model) -> Model:
    """The model with its weights rounded as its file rounds them."""
    parts = [np.zeros((0, 2))]
    for each in model.features:
        weights = model.weights_of(each.name)
        named = each.size <= _LARGEST_NAMED_TABLE
        parts.append(weights.round(_DECIMALS) if named else _units(weights) / _PACKED_UNIT)
    return replace(model, weights=np.concatenate(parts) + 0.0)  # adding 0 turns -0.0 into 0.0


def _units(weights: NDArray[np.float64]) -> NDArray[np.int32]:
    return np.rint(weights * _PACKED_UNIT).astype("<i4")


def _describe(feature: Feature, weights: NDArray[np.float64]) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": feature.name}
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


def write_model(model: Model, path: Path) -> None:
    model = as_stored(model)
    probes = probe_positions(model.game) + [x for each in model.features for x in each.examples]
    is_built_in = model.game.name in BUILT_IN_GAMES
    document = {
        "format": "evallearn-model",
        "version": MODEL_VERSION,
        "game": model.game.name,
        **({} if is_built_in else {"plugin": source_name(type(model.game))}),
        "link": model.link,
        "provenance": dict(model.provenance),
        "features": [_describe(each, model.weights_of(each.name)) for each in model.features],
        "probes": dict(zip(probes, model.scores(probes).tolist(), strict=True)),
    }
    text = json.dumps(document, indent=1, ensure_ascii=False)
    write_text(path, _WEIGHT_PAIR.sub(r"[\1, \2]", text) + "\n")


def read_model(path: Path, game: Game | None = None) -> Model:
    if path.is_dir():
        path = RunFolder(path).model_file
    document = read_document(path, "model", MODEL_VERSION)
    try:
        if game is not None and document["game"] != game.name:
            raise InputError(f"this is a model of {document['game']}, not of {game.name}")
        model = _build(document)
        _check_probes(model, document.get("probes", {}))
    except UserCodeError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} is damaged: {error} is missing") from None
    except (TypeError, ValueError, AttributeError, OverflowError, lzma.LZMAError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return model


def _build(document: dict[str, Any]) -> Model:
    if "plugin" in document and document["game"] not in game_names():
        raise _needs_plugin("game", document["game"], document["plugin"])
    game = get_game(document["game"])
    features = tuple(_find_feature(game, entry) for entry in document["features"])
    if len(set(features)) < len(features):
        raise InputError("a feature is listed twice")
    parts = [np.zeros((0, 2)), *map(_read_weights, features, document["features"])]
    provenance = dict(document.get("provenance", {}))
    return Model(game, features, np.concatenate(parts), document["link"], provenance)


def _needs_plugin(kind: str, name: str, source: str) -> InputError:
    """A model never runs the file that it names: that is for its user to decide."""
    advice = "run the code that declares it first"
    if source != NO_FILE:
        advice = "give that file's path to load_plugin, or on the command line with --plugin"
    return InputError(f"it needs the {kind} {name!r}, from {source}; {advice}")


def _find_feature(game: Game, entry: dict[str, Any]) -> Feature:
    name = entry["name"]
    if "plugin" in entry and name not in (each.name for each in list_features(game)):
        raise _needs_plugin("feature", name, entry["plugin"])
    feature = get_feature(game, name)
    if "values" in entry and entry["values"] != feature.vet().digest:
        raise InputError(
            f"the values of {name} ({place_of(feature.function)}) have changed since the model was "
            "trained; restore the feature, or train again"
        )
    return feature


def _read_weights(feature: Feature, entry: dict[str, Any]) -> NDArray[np.float64]:
    if "packed" in entry:
        size = 8 * feature.size
        data = lzma.LZMADecompressor().decompress(base64.b64decode(entry["packed"]), size + 1)
        if len(data) != size:
            raise InputError(f"{feature.name} needs {feature.size:,} pairs of weights")
        return np.frombuffer(data, "<i4").reshape(-1, 2).astype(np.float64) / _PACKED_UNIT
    named, labels = entry["weights"], feature.labels()
    for label in sorted(set(named) ^ set(labels))[:1]:
        problem = "has no entry" if label in named else "lacks the weights of"
        raise InputError(f"{feature.name} {problem} {label!r}")
    for label, pair in named.items():
        if not isinstance(pair, list) or [type(x) in (int, float) for x in pair] != [True, True]:
            raise InputError(f"the weight '{feature.name}: {label}' must be a pair of numbers")
    return np.array([named[label] for label in labels], np.float64)


def _check_probes(model: Model, probes: dict[str, int]) -> None:
    for (text, stored), score in zip(probes.items(), model.scores(list(probes)), strict=True):
        if score != stored:
            raise InputError(
                f"the probe {text} scores {score}, and scored {stored} when the model was saved: "
                'a weight or a feature has changed. If you edited it, delete "probes" too'
            )
