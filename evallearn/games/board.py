"""What compiled algorithms see of any game: a board's header, moves, and the rules' addresses.

Boards live on a stack, each directly after the one it was played from.
"""

from evallearn.native import Array, Struct, sized
from evallearn.native.primitives import call, shifted
from evallearn.native.random import Random

MAX_MOVES = 8192  # in one position; five dice can fall in 7,776 ways
MAX_GAME_PLIES = 8192

KEY_PARTS, KEY_PART_BITS = 4, 16  # of `Board.part_keys`

CHANCE = 2  # a value of `Board.side`, beside the players 0 and 1

# Values of `Board.ending`. Perft plays on through a draw by rule, as published counts do.
PLAYING, FINISHED, DRAWN_BY_RULE = range(3)

# A generated move is its 32-bit code, which datasets store, under hints for the search.
_CODE_MASK = (1 << 32) - 1
SLOTS = 1 << 10
_SLOT_SHIFT = 32
NOISY = 1 << 42  # a capture or a promotion: quiescence plays it
_PRIORITY_SHIFT = 43
MAX_PRIORITY = (1 << 20) - 1
LEAVES_ATTACK, ENTERS_SAFETY, FORCES_REPLY = 1, 2, 4  # bits of a quiet move's priority


def move_code(move: int) -> int:
    return move & _CODE_MASK


def with_slot(move: int, slot: int) -> int:
    """Moves in one slot (a piece and its target, say) share their history in the search."""
    return move | slot << _SLOT_SHIFT


def move_slot(move: int) -> int:
    return move >> _SLOT_SHIFT & (SLOTS - 1)


def with_attacks(move: int, origin_is_attacked: int, target_is_attacked: int) -> int:
    """Tell the search whether the enemy attacks a quiet move's squares. Each is 0 or 1."""
    marks = origin_is_attacked * LEAVES_ATTACK | (1 - target_is_attacked) * ENTERS_SAFETY
    return move | marks << _PRIORITY_SHIFT


def with_check(move: int, is_check: int) -> int:
    """Tell the search whether a quiet move forces a reply. It is 0 or 1."""
    return move | is_check * FORCES_REPLY << _PRIORITY_SHIFT


def with_priority(move: int, priority: int) -> int:
    """For a noisy move, the score that it should gain; for a roll, its number of ways."""
    return move & ((1 << _PRIORITY_SHIFT) - 1) | priority << _PRIORITY_SHIFT


def move_priority(move: int) -> int:
    return move >> _PRIORITY_SHIFT


def is_noisy(move: int) -> bool:
    return move & NOISY != 0


def key_part(part_keys: int, part: int) -> int:
    return part_keys >> KEY_PART_BITS * part & ((1 << KEY_PART_BITS) - 1)


class Board(Struct):
    """The header of every game's position. `play` keeps it up to date."""

    key: int  # a hash of everything that decides the moves and the result
    side: int  # 0, 1 or CHANCE; nothing assumes that the players alternate
    ending: int  # set when `play` can see it cheaply; a board with no moves is over too
    forcing: int  # 1 if the mover must answer a check or make a capture, and cannot stand pat
    threatened: int  # 1 if the static score is in doubt, as when the opponent could jump
    reversible: int  # how many boards directly before this one it might repeat
    phase: int  # from the game's `full_phase` in the opening down to 0
    structure_key: int  # a hash of the slow-moving pieces, or 0
    part_keys: int  # four 16-bit hashes of other groups of pieces, or 0


class MoveList(Struct):
    count: int
    moves: Array[int] = sized(MAX_MOVES)

    def add(self, move: int) -> None:
        self.moves[self.count] = move
        self.count += 1

    def find(self, code: int) -> int:
        """The listed move with this code, hints included, or -1."""
        for index in range(self.count):
            if move_code(self.moves[index]) == code:
                return self.moves[index]
        return -1

    def following(self) -> "MoveList":
        """In a buffer of lists, the list that starts where this one's moves end."""
        return shifted(self, 8 * (self.count + 1))

    def random_move(self, random: Random) -> int:
        return self.moves[random.below(self.count)]

    def shuffle(self, random: Random) -> None:
        for index in range(1, self.count):
            other = random.below(index + 1)
            self.moves[index], self.moves[other] = self.moves[other], self.moves[index]

    def random_roll(self, random: Random) -> int:
        """One of chance's moves, each as likely as its number of ways."""
        total = 0
        for index in range(self.count):
            total += move_priority(self.moves[index])
        remaining = random.below(total)
        for index in range(self.count - 1):
            remaining -= move_priority(self.moves[index])
            if remaining < 0:
                return self.moves[index]
        return self.moves[self.count - 1]


class Rules(Struct):
    """A game as addresses. `Game` documents each; an optional one that is absent is 0."""

    board_size: int
    max_utility: int
    generate_address: int
    play_address: int
    outcome_address: int
    generate_noisy_address: int
    pass_turn_address: int
    exchange_address: int
    next_key_address: int

    def next_board(self, board: Board) -> Board:
        return shifted(board, self.board_size)

    def generate(self, board: Board, moves: MoveList) -> int:
        return call(self.generate_address, board, moves)

    def generate_noisy(self, board: Board, moves: MoveList) -> int:
        if self.generate_noisy_address == 0:
            moves.count = 0
            return 0
        return call(self.generate_noisy_address, board, moves)

    def play(self, board: Board, move: int) -> Board:
        """Put the position after `move` next on the stack, and return it."""
        child = self.next_board(board)
        call(self.play_address, board, move_code(move), child)
        return child

    def pass_turn(self, board: Board) -> bool:
        """Put the position after a null move next on the stack, where that is a fair guess."""
        if self.pass_turn_address == 0:
            return False
        return call(self.pass_turn_address, board, self.next_board(board)) != 0

    def outcome(self, board: Board) -> int:
        """The first player's utility, in a game that is over."""
        return call(self.outcome_address, board)

    def exchange_at_least(self, board: Board, move: int, threshold: int) -> bool:
        if self.exchange_address == 0:
            return True
        return call(self.exchange_address, board, move_code(move), threshold) != 0

    def repetitions(self, board: Board) -> int:
        """How many earlier boards on the stack are this same position."""
        found = 0
        for back in range(2, board.reversible + 1):
            found += shifted(board, -back * self.board_size).key == board.key
        return found

    def share(self, utility: int) -> float:
        """A utility as a result from 0 to 1."""
        return 0.5 + 0.5 * utility / self.max_utility

    def final_result(self, board: Board, moves: MoveList) -> float:
        """The first player's result from 0 to 1; or -1, with `moves` filled, if play goes on."""
        if board.ending != PLAYING or self.generate(board, moves) == 0:
            return self.share(self.outcome(board))
        if board.reversible >= 4 and self.repetitions(board) >= 2:
            return 0.5
        return -1.0
