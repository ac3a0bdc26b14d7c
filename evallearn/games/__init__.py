"""The contract between games and algorithms, and the built-in games."""

from evallearn.games.board import CHANCE, DRAWN_BY_RULE, FINISHED, PLAYING, Board, MoveList
from evallearn.games.game import Game
from evallearn.games.items import FoundItems, Items
from evallearn.games.position import Position
from evallearn.games.registry import game_names, get_game
from evallearn.games.vetting import register_game

__all__ = [
    "CHANCE",
    "DRAWN_BY_RULE",
    "FINISHED",
    "PLAYING",
    "Board",
    "FoundItems",
    "Game",
    "Items",
    "MoveList",
    "Position",
    "game_names",
    "get_game",
    "register_game",
]
