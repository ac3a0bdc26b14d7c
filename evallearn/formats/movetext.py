"""The syntax that PGN and PDN share: tags, moves, comments and variations. It knows no rules."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from evallearn.games.board import MAX_GAME_PLIES

MAX_NESTING = 256  # variations within variations
_MAX_TAGS = 256  # kept for one game
_MAX_COMMENT = 4096  # characters kept for one move

TAG_LINE = re.compile(r'^[ \t]*\[[ \t]*\w+[ \t]*"', re.MULTILINE)
_WHOLE_TAG = re.compile(r'\[(\w+) "([^"\\]*)"\]')
_NEXT_GAME = re.compile(r'\s*\[Event\s*"')
_ESCAPED = re.compile(r'\\(["\\])')
_FIRST_NUMBER = re.compile(r"1\s*+\.(?!\s*+[.…])")
_DIGIT = re.compile("[0-9]")


@dataclass
class GameText:
    """One game as it was written. `comments[n]` follows the first `n` moves."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    plies: int = 0  # in the main line, kept or not
    terminator: str = ""
    last_words: str = ""  # prose after the last move, and a comment just after the terminator
    problem: tuple[int, str] | None = None  # a line and a cause

    def tag(self, name: str) -> str:
        """A tag's value, however its name is capitalised; empty if it is absent."""
        found = (value for key, value in self.tags.items() if key.lower() == name.lower())
        return next(found, "").strip()


def token_pattern(move: str, result: str) -> re.Pattern[str]:
    """The tokens of a notation with these moves and these game terminators."""
    return re.compile(
        # A tag's value is escaped properly, or else taken as it stands.
        r'\[\s*+(?P<name>\w++)\s*+"(?P<tag>(?:\\.|[^"\\])*+|.{0,255}?)"\s*+\]'
        r"|\{(?P<comment>[^}]*+)\}?|(?:;|(?<!\[)%)(?P<remark>.*)"
        r"|(?P<open>\()|(?P<close>\))|\$[0-9]+"
        rf"|(?P<result>(?:{result})(?![0-9])|\*)|(?P<move>{move})"
        r"|(?P<number>[0-9]++)(?:\s*[.…]+|(?!\S))|(?P<word>[^\s(){\[;$.]+)"
    )


class _Scanner:
    def __init__(self, tokens: re.Pattern[str]) -> None:
        self._tokens = tokens
        self._game: GameText | None = None
        self._in_moves = self._in_comment = self._after_blank = False
        self._depth = self._line = 0
        self.finished: list[GameText] = []

    def read_line(self, number: int, line: str) -> None:
        self._line = number
        if self._in_comment and not _NEXT_GAME.match(line):
            comment, brace, line = line.partition("}")
            self._comment(comment)
            self._in_comment = not brace
        elif self._in_comment:
            self.end_game()
        if not line or line.isspace():
            self._after_blank = True
            return
        if tag := _WHOLE_TAG.fullmatch(line):
            self._tag(tag[1], tag[2])
        elif not line.startswith("%"):
            for token in self._tokens.finditer(line):
                self._token(token)
        self._after_blank = False

    def _token(self, token: re.Match[str]) -> None:
        kind = token.lastgroup
        if kind == "tag":
            self._tag(token["name"], _ESCAPED.sub(r"\1", token["tag"]))
        elif kind in ("comment", "remark"):
            self._comment(token[kind])
            self._in_comment = kind == "comment" and not token[0].endswith("}")
        elif self._game is None:
            # Prose between games is passed over, but a game need not have tags.
            if token["number"] == "1" and token[0] != "1":
                self._game, self._in_moves = GameText(self._line), True
            elif kind == "move" and token.start() == 0:
                self._game = GameText(self._line)
                self._move(self._game, token[0])
        elif kind == "open":
            self._depth += 1
            if self._depth > MAX_NESTING:
                self._fail(f"variations may be nested at most {MAX_NESTING} deep")
        elif kind == "close":
            self._depth = max(self._depth - 1, 0)
        elif self._depth:
            pass
        elif kind == "result":
            self._game.terminator = token[0]
            self.end_game()
        elif kind == "move" or (kind == "word" and _DIGIT.search(token[0])):
            self._move(self._game, token[0])  # a garbled move must fail, and not vanish
        elif kind == "word":
            self._game.last_words = f"{self._game.last_words} {token[0]}"[-_MAX_COMMENT:]
        elif token["number"] == "1" and self._counts_again(self._game, token):
            self.end_game()
            self._game, self._in_moves = GameText(self._line), True

    def _counts_again(self, game: GameText, number: re.Match[str]) -> bool:
        """Whether this move number begins a game, after one that has no terminator."""
        is_past_first = game.plies > 1 or (game.plies == 1 and self._after_blank)
        return is_past_first and bool(_FIRST_NUMBER.match(number.string, number.start()))

    def _tag(self, name: str, value: str) -> None:
        if self._game is not None and (self._in_moves or self._begins_again(self._game, name)):
            self.end_game()
        self._game = self._game or GameText(self._line)
        if len(self._game.tags) < _MAX_TAGS:
            self._game.tags.setdefault(name, value)

    def _begins_again(self, game: GameText, name: str) -> bool:
        """Whether this tag follows a record of tags alone. Within a record, tags repeat too."""
        return (
            self._after_blank and name in game.tags and bool(game.tags.keys() & {"Result", "FEN"})
        )

    def _move(self, game: GameText, text: str) -> None:
        self._in_moves = True
        game.plies, game.last_words = game.plies + 1, ""
        if game.plies > MAX_GAME_PLIES:
            self._fail(f"a game may have at most {MAX_GAME_PLIES:,} plies")
        else:
            game.moves.append(text)
            game.move_lines.append(self._line)

    def _comment(self, text: str) -> None:
        if self._game is not None and not self._depth:
            comments, ply = self._game.comments, len(self._game.moves)
            comments[ply] = f"{comments.get(ply, '')} {text}"[:_MAX_COMMENT]
        elif self._game is None and self.finished:
            self.finished[-1].last_words = text[:_MAX_COMMENT]

    def _fail(self, cause: str, line: int | None = None) -> None:
        if self._game is not None and self._game.problem is None:
            self._game.problem = line or self._line, cause

    def end_game(self) -> None:
        if self._in_comment:
            self._game = self._game or GameText(self._line)
        if self._game is not None:
            if self._in_comment or self._depth:
                opened = "comment" if self._in_comment else "variation"
                self._fail(f"a {opened} is never closed", self._game.line)
            self.finished.append(self._game)
        self._game, self._in_moves, self._in_comment, self._depth = None, False, False, 0


def scan_games(lines: Iterable[tuple[int, str]], tokens: re.Pattern[str]) -> Iterator[GameText]:
    """The games in numbered lines. One that is malformed has a `problem`, and spoils no other."""
    scanner = _Scanner(tokens)
    for number, line in lines:
        scanner.read_line(number, line)
        if scanner.finished:
            yield from scanner.finished
            scanner.finished.clear()
    scanner.end_game()
    yield from scanner.finished
