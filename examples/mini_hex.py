"""Hex on a small board, as an ordinary class with the methods of AIMA's games."""

SIZE = 5
STEPS = (0, 1), (1, 0), (-1, 1), (0, -1), (-1, 0), (1, -1)


class MiniHex:
    """X joins the top to the bottom, and O the sides. A state is (cells, mover, winner)."""

    initial = (".",) * SIZE**2, "X", None

    def to_move(self, state):
        return state[1]

    def actions(self, state):
        return [divmod(index, SIZE) for index, cell in enumerate(state[0]) if cell == "."]

    def result(self, state, action):
        (cells, mover, _), index = state, action[0] * SIZE + action[1]
        cells = (*cells[:index], mover, *cells[index + 1 :])
        reached = {cell[mover == "O"] for cell in group(cells, action)}
        return cells, "XO"[mover == "X"], mover if len(reached) == SIZE else None

    def terminal_test(self, state):
        return state[2] is not None

    def utility(self, state, player):
        return 1 if state[2] == player else -1


def group(cells, first):
    """The cells that are joined to `first` by stones of its colour."""
    found, colour = [first], cells[first[0] * SIZE + first[1]]
    for row, column in found:
        for r, c in ((row + down, column + right) for down, right in STEPS):
            is_own = 0 <= r < SIZE and 0 <= c < SIZE and cells[r * SIZE + c] == colour
            if is_own and (r, c) not in found:
                found.append((r, c))
    return found
