"""What the viewer's script is told: a game's board, and each position of a line."""

from dataclasses import asdict
from typing import Any

from evallearn.games import CHANCE, Game, Position
from evallearn.games.position_text import usual_text

Json = dict[str, Any]


def board_of(game: Game) -> Json:
    """All that stays the same through a game. Without a picture, frames show its own text."""
    picture, about = game.picture, {"name": game.name, "sides": game.side_names}
    if picture is None:
        return about
    views = [
        {"backdrop": picture.backdrop(flipped), "cells": list(map(asdict, picture.cells(flipped)))}
        for flipped in (False, True)
    ]
    drawing = {"size": picture.size, "symbols": picture.symbols, "near": picture.near_side}
    return about | drawing | {"views": views}


def move_cells(position: Position, move: int) -> list[list[str]]:
    """Each series of clicks that makes a legal move."""
    picture = position.game.picture
    return picture.clicks(position.board, move) if picture and not position.is_chance else []


def frame_of(position: Position) -> Json:
    """A position, with the move that led to it."""
    picture, before = position.game.picture, position.parent
    frame: Json = {
        "text": str(position),
        "side": None if position.side == CHANCE else position.side,
    }
    frame |= {"pieces": picture.pieces(position.board)} if picture else {"drawing": position.draw()}
    if before is not None:
        frame["move"] = usual_text(before, position.last_move)
        frame["mover"] = None if before.is_chance else before.side
        frame["last"] = next(iter(move_cells(before, position.last_move)), [])
    return frame


def line_to(position: Position) -> list[Position]:
    """Every position from the start of its history."""
    line = [position]
    while (before := line[-1].parent) is not None:
        line.append(before)
    return line[::-1]


def result_text(game: Game, result: float | None) -> str:
    if result is None or result == 0.5:
        return "" if result is None else "Drawn"
    points = abs(2 * result - 1) * game.max_utility
    size = f" {points:.0f} points" if round(points) > 1 else ""
    return f"{game.side_names[result < 0.5]} wins{size}"
