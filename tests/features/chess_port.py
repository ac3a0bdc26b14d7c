"""Every chess feature as docs/features.md defines it, on python-chess, for White.

Each function yields an entry's indices and then its count.
"""

import chess
from chess import BLACK, WHITE, square_distance
from chess import square_file as file
from chess import square_rank as rank

PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
OFFICERS = KNIGHT, BISHOP, ROOK, QUEEN


class Side:
    def __init__(self, board, colour):
        self.of = [set(board.pieces(kind + 1, colour)) for kind in range(6)]
        self.pawns, self.all, self.king = self.of[PAWN], set().union(*self.of), board.king(colour)
        self.officers = [(kind, x) for kind in OFFICERS for x in self.of[kind]]
        self.by = [{y for x in squares for y in board.attacks(x)} for squares in self.of]
        self.attacks, self.ring = set().union(*self.by), self.by[KING]
        self.twice = {x for x in self.attacks if len(board.attackers(colour, x)) > 1}
        ahead = {x + (8 if colour == WHITE else -8) for x in self.ring}
        self.zone = self.ring | ahead & set(chess.SQUARES)
        self.points = sum([0, 3, 3, 5, 9][kind] for kind, _ in self.officers)


def ahead(square, files=(0,)):
    return {x for x in chess.SQUARES if rank(x) > rank(square) and file(x) - file(square) in files}


def behind(square):
    return set(range(file(square), square, 8))


def edge(square):
    return min(file(square), 7 - file(square))


def colour(square):
    return (file(square) + rank(square)) % 2  # 0 is dark


class Port:
    def __init__(self, board):
        self.board, self.moves = board, board.turn == WHITE
        self.own, self.enemy = own, enemy = Side(board, WHITE), Side(board, BLACK)
        self.occupied, self.pawns = own.all | enemy.all, own.pawns | enemy.pawns
        self.blocked = {x for x in own.pawns if x + 8 in self.occupied}
        self.opposed = {x for x in own.pawns if ahead(x) & enemy.pawns}
        self.abreast = {
            x for x in own.pawns for y in own.pawns if abs(x - y) == 1 and rank(x) == rank(y)
        }
        self.linked = self.abreast | own.pawns & own.by[PAWN]
        self.passed = {
            x for x in own.pawns if not ahead(x) & self.pawns | ahead(x, (-1, 1)) & enemy.pawns
        }

    def attacks_as(self, kind, square):
        board = self.board.copy()
        board.set_piece_at(square, chess.Piece(kind + 1, WHITE))
        return set(board.attacks(square))

    def material(self):
        return [(kind, len(self.own.of[kind])) for kind in range(KING)]

    def piece_square(self):
        return [(kind, x, 1) for kind in range(6) for x in self.own.of[kind]]

    def tempo(self):
        yield (self.moves,)

    def in_check(self):
        yield (self.own.king in self.enemy.attacks,)

    def bishop_pair(self):
        yield (len(set(map(colour, self.own.of[BISHOP]))) == 2,)

    def imbalance(self):
        for kind in OFFICERS:
            number = len(self.own.of[kind])
            yield kind - 1, 0, number * (len(self.own.pawns) - 5)
            yield kind - 1, 1, number * (len(self.enemy.pawns) - 5)
            yield kind - 1, 2, number >= 2

    def pawn_structure(self):
        for x in self.own.pawns:
            beside = {y for y in self.own.pawns if abs(file(y) - file(x)) == 1}
            held = x + 8 in self.enemy.by[PAWN] | self.enemy.pawns
            backward = bool(beside) and all(rank(y) > rank(x) for y in beside) and held
            is_open = x not in self.opposed
            doubled = bool(behind(x) & self.own.pawns)
            yield from enumerate(
                [doubled, not beside, backward, not beside and is_open, backward and is_open]
            )
            yield 5 + rank(x) - 1, x in self.own.by[PAWN]
            yield 11 + rank(x) - 1, x in self.abreast

    def passed_pawns(self):
        yield from ((3, rank(x) - 1, 1) for x in self.linked - self.passed - self.opposed)
        for x in self.passed:
            for index, count in enumerate([1, x in self.linked, file(x) in (0, 7)]):
                yield index, rank(x) - 1, count

    def passer_king_distance(self):
        for index, side in enumerate([self.own, self.enemy]):
            yield from (
                (index, rank(x) - 1, square_distance(x + 8, side.king), 1) for x in self.passed
            )

    def passer_path(self):
        unsafe = self.occupied | self.enemy.attacks
        for x in self.passed:
            chase = square_distance(self.enemy.king, 56 + file(x)) - (not self.moves)
            counts = [
                x + 8 in self.enemy.all, x + 8 not in unsafe, not ahead(x) & unsafe,
                x + 8 in self.own.attacks, bool(behind(x) & self.own.of[ROOK]),
                not self.enemy.officers and min(len(ahead(x)), 5) < chase,
            ]  # fmt: skip
            yield from ((index, rank(x) - 1, count) for index, count in enumerate(counts))

    def mobility(self):
        return [
            (k - 1, len(set(self.board.attacks(x)) - self.own.all)) for k, x in self.own.officers
        ]

    def mobility_table(self):
        useless = self.enemy.by[PAWN] | self.blocked | {self.own.king}
        return [(k - 1, len(set(self.board.attacks(x)) - useless), 1) for k, x in self.own.officers]

    def rook_files(self):
        for x in self.own.of[ROOK]:
            if file(x) not in map(file, self.own.pawns):
                yield file(x) in map(file, self.enemy.pawns), 1

    def outposts(self):
        own, enemies = self.own, self.enemy.pawns
        posts = {x for x in own.by[PAWN] if 3 <= rank(x) <= 5 and not ahead(x, (-1, 1)) & enemies}
        for kind in (KNIGHT, BISHOP):
            yield kind - 1, 0, len(own.of[kind] & posts)
            yield kind - 1, 1, len(own.by[kind] & posts - own.all)
            yield kind - 1, 2, sum(x + 8 in self.pawns for x in own.of[kind])

    def bishop_colour(self):
        for x in self.own.of[BISHOP]:
            for index, pawns in enumerate([self.own.pawns, self.blocked, self.enemy.pawns]):
                yield index, sum(colour(y) == colour(x) for y in pawns)
            yield 3, len(self.board.attacks(x) & chess.BB_CENTER) >= 2

    def threats(self):
        own, enemy = self.own, self.enemy
        guarded = enemy.by[PAWN] | enemy.attacks - (own.twice - enemy.twice)
        for victim in range(KING):
            for x in enemy.of[victim] & own.attacks:
                yield (
                    self.moves,
                    min(k for k in range(6) if x in own.by[k]),
                    x in guarded,
                    victim,
                    1,
                )

    def pressure(self):
        own, enemy = self.own, self.enemy
        held = enemy.by[PAWN] | enemy.twice - own.twice
        pushes = {x + 8 for x in own.pawns} - self.occupied
        pushes |= {x + 8 for x in pushes if rank(x) == 2} - self.occupied
        pushes -= enemy.by[PAWN] | enemy.attacks - own.attacks
        yield 0, sum(any(x in self.attacks_as(PAWN, y) for y in pushes) for _, x in enemy.officers)
        for queen in enemy.of[QUEEN]:
            for kind in (KNIGHT, BISHOP, ROOK):
                free = (self.attacks_as(kind, queen) & own.by[kind]) - held - own.all
                yield kind, len(free if kind == KNIGHT else free & own.twice)
        yield 4, len(own.attacks & enemy.attacks - held)
        yield 5, len(set().union(*map(behind, own.pawns)) - own.pawns - enemy.attacks)

    def castled(self):
        yield (self.own.king in (0, 1, 2, 6, 7) and not self.board.has_castling_rights(WHITE),)

    def castling_rights(self):
        yield ((self.board.castling_rights & chess.BB_RANK_1).bit_count(),)

    def king_safety(self):
        yield 0, len(self.own.pawns & self.own.zone)
        yield from ((kind, len(self.enemy.by[kind] & self.own.zone)) for kind in OFFICERS)

    def offsets(self, x):
        for index, king in enumerate([self.own.king, self.enemy.king]):
            yield index, 7 + rank(x) - rank(king), abs(file(x) - file(king)), 1

    def king_relative(self):
        return [(kind - 1, *rest) for kind, x in self.own.officers for rest in self.offsets(x)]

    def king_relative_pawns(self):
        return [entry for x in self.own.pawns for entry in self.offsets(x)]

    def king_shelter(self):
        king = self.own.king
        middle = min(max(file(king), 1), 6)
        for line in (middle - 1, middle, middle + 1):
            squares = set(range(8 * rank(king) + line, 64, 8))
            own, enemy = (
                min(map(rank, x.pawns & squares), default=0) for x in (self.own, self.enemy)
            )
            yield line == file(king), min(line, 7 - line), own, 1
            yield 3 if own and enemy == own + 1 else 2, min(line, 7 - line), enemy, 1

    def weak_and_safe(self):
        own, enemy = self.own, self.enemy
        weak = own.attacks - enemy.twice - (enemy.attacks - enemy.by[KING] - enemy.by[QUEEN])
        return weak, set(chess.SQUARES) - enemy.attacks | weak & own.twice

    def king_attack(self):
        own, enemy, pressure = self.own, self.enemy, 0
        q = bool(own.of[QUEEN])
        weak, safe = self.weak_and_safe()
        for kind in OFFICERS:
            checks = (own.by[kind] - own.all) & self.attacks_as(kind, enemy.king)
            yield q, kind - 1, min(len(checks & safe), 2)
            yield q, 4 + kind - 1, bool(checks - safe)
            pressure += 2 * bool(checks & safe)
        for _, x in own.officers:
            attacks = set(self.board.attacks(x))
            pressure += 2 * bool(attacks & enemy.zone) + len(attacks & enemy.ring)
        yield q, 8 + min(len(weak & enemy.zone), 5), 1
        yield q, 14 + min(len(enemy.ring - own.attacks - enemy.all), 3), 1
        yield q, 18 + min(pressure + len(weak & enemy.ring), 23), 1

    def drawish(self):
        own, enemy = self.own, self.enemy
        edge, kinds = own.points - enemy.points, [kind for kind, _ in own.officers]
        lead, officers = edge + len(own.pawns) - len(enemy.pawns), own.officers + enemy.officers
        if sum([0, 1, 1, 2, 4][kind] for kind, _ in officers) > 12:
            return
        if not own.pawns and kinds in ([KNIGHT], [BISHOP], [KNIGHT, KNIGHT]):
            yield from [(5, max(lead, 0)), (6, bool(enemy.pawns))]
        elif not own.pawns and lead > 0 and edge <= 5 and enemy.officers:
            yield edge - 1, lead
        if not own.pawns or lead <= 0:
            return
        if {tuple(map(colour, x.of[BISHOP])) for x in (own, enemy)} == {(0,), (1,)}:
            yield 8 if len(officers) == 2 else 9, lead
        if edge == 0:
            yield 7, bool(kinds) and len(own.pawns) == 1
            has_queen = bool(own.of[QUEEN] | enemy.of[QUEEN])
            one_wing = len({file(x) // 4 for x in self.pawns}) == 1
            cases = own.points == 5, own.points == 9 and has_queen, own.points == 0, one_wing
            yield from enumerate((lead * case for case in cases), 10)
        for corner in (chess.A8, chess.H8):
            wrong = all(k == BISHOP and colour(x) != colour(corner) for k, x in own.officers)
            if own.pawns <= behind(corner) and wrong and square_distance(enemy.king, corner) <= 1:
                yield 14, lead

    def bare_king(self):
        own, enemy = self.own, self.enemy
        if not enemy.pawns and enemy.points <= 5 and own.points - enemy.points >= 4:
            f, k = file(enemy.king), rank(enemy.king)
            apart = chess.square_manhattan_distance(own.king, enemy.king)
            yield from enumerate([1, max(3 - f, f - 4) + max(3 - k, k - 4), apart])
            if [kind for kind, _ in own.officers] == [KNIGHT, BISHOP]:
                yield 3, abs(f - k) if colour(*own.of[BISHOP]) else abs(7 - f - k)

    def scale_by_pawns(self):
        if len(self.own.pawns) <= 5:
            yield len(self.own.pawns), 1

    def scale_opposite_bishops(self):
        own, enemy = self.own, self.enemy
        if {tuple(map(colour, x.of[BISHOP])) for x in (own, enemy)} == {(0,), (1,)}:
            officers = len(own.officers), len(enemy.officers)
            yield {(1, 1): 0, (2, 2): 1}.get(officers, 2), 1
            yield 3, len(self.passed) * (officers == (1, 1))

    def scale_pawnless(self):
        own, edge = self.own, self.own.points - self.enemy.points
        if own.pawns:
            return
        if [kind for kind, _ in own.officers] in ([], [KNIGHT], [BISHOP], [KNIGHT, KNIGHT]):
            yield 0, 1
        else:
            yield from enumerate([edge <= 0, edge in (1, 2), edge == 3, edge >= 4], 1)

    def scale_one_flank(self):
        own, enemy = self.own, self.enemy
        flanks = {file(x) // 4 for x in self.pawns}
        if own.pawns and len(flanks) == 1 and own.points - enemy.points < 3:
            heaviest = max((kind for kind, _ in own.officers + enemy.officers), default=PAWN)
            yield [0, 1, 1, 2, 3][heaviest], 1

    def lateness(self):
        phase = sum([0, 1, 1, 2, 4][kind] for kind, _ in self.own.officers + self.enemy.officers)
        return min(max((16 - phase) / 8, 0), 1)

    def scale_armies(self):
        armies = (
            27 * bool(x.of[QUEEN]) + sum(3**n * min(len(x.of[KNIGHT + n]), 2) for n in range(3))
            for x in (self.own, self.enemy)
        )
        yield *armies, self.lateness()

    def scale_pawn_counts(self):
        points = self.own.points - self.enemy.points
        lead = 0 if points < 0 else 1 if points == 0 else 2 if points <= 3 else 3
        yield len(self.own.pawns), len(self.enemy.pawns), lead, self.lateness()

    def scale_pawn_shape(self):
        files = list(map(file, self.pawns))
        locked = sum(x + 8 in self.enemy.pawns for x in self.own.pawns)
        numbers = min(locked, 8), max(files) - min(files) + 1 if files else 0, len(self.passed)
        return [(index, number, self.lateness()) for index, number in enumerate(numbers)]

    def pawn_pairs(self):
        for x in self.own.pawns:
            for y in (y for y in self.pawns - {x} if abs(file(y) - file(x)) <= 1):
                inward = (file(y) - file(x)) * (1 if file(x) <= 3 else -1)
                yield rank(x) - 1, edge(x), y in self.own.pawns, 1 + inward, rank(y) - 1, 1

    def besieged_pawns(self):
        own, enemy = self.own, self.enemy
        for x in (own.pawns & enemy.attacks) - own.by[PAWN]:
            defenders = min(len(self.board.attackers(WHITE, x)), 2)
            yield rank(x) - 1, edge(x), x in self.blocked, x in enemy.twice, defenders, 1

    def passer_prospects(self):
        own, enemy = self.own, self.enemy
        against = sum({[0, 1, 1, 2, 4][kind] for kind, _ in enemy.officers})
        for x in self.passed:
            at_stop = (x + 8 in squares for squares in (self.occupied, enemy.attacks, own.attacks))
            yield rank(x) - 1, *at_stop, x in own.attacks, against, 1

    def passer_race(self):
        leaders = (max(map(rank, x.passed), default=0) for x in (self, Port(self.board.mirror())))
        phase = sum([0, 1, 1, 2, 4][kind] for kind, _ in self.own.officers + self.enemy.officers)
        yield *leaders, self.moves, phase <= 4, min(len(self.passed), 3), 1

    def officer_files(self):
        for kind, x in self.own.officers:
            lowest = (
                min((rank(y) for y in side.pawns if file(y) == file(x)), default=0)
                for side in (self.own, self.enemy)
            )
            yield kind - 1, rank(x), *lowest, 1

    def officer_cover(self):
        own, enemy = self.own, self.enemy
        for kind, x in own.officers:
            defence = 2 if x in own.by[PAWN] else x in own.attacks
            chased = bool(ahead(x, (-1, 1)) & enemy.pawns)
            yield kind - 1, rank(x), edge(x), defence, chased, x in enemy.attacks, 1

    def safe_mobility(self):
        own, enemy = self.own, self.enemy
        for kind, x in own.officers:
            cheaper = {ROOK: [PAWN, KNIGHT, BISHOP], QUEEN: range(QUEEN)}.get(kind, [PAWN])
            lost = (enemy.attacks - own.twice).union(*(enemy.by[k] for k in cheaper))
            moves = len(set(self.board.attacks(x)) - own.all - lost)
            yield kind - 1, [0, 1, 1, 1, 2, 2, 2, 2][rank(x)], min(moves, 15), 1

    def pins(self):
        king = self.enemy.king
        for kind, x in self.own.officers:
            is_straight = file(x) == file(king) or rank(x) == rank(king)
            shields = set(chess.SquareSet.between(x, king)) & self.occupied
            if kind in (QUEEN, ROOK if is_straight else BISHOP) and len(shields) == 1:
                (y,) = shields
                shield = self.board.piece_type_at(y) - 1
                yield self.moves, y in self.own.all, y in self.own.twice, kind == QUEEN, shield, 1

    def loose_pieces(self):
        own, enemy = self.own, self.enemy
        loose = enemy.all - enemy.attacks
        officers = {x for _, x in enemy.officers}
        en_prise = officers & (own.by[PAWN] | loose & own.attacks)
        en_prise |= (enemy.of[ROOK] | enemy.of[QUEEN]) & (own.by[KNIGHT] | own.by[BISHOP])
        en_prise |= enemy.of[QUEEN] & own.by[ROOK]
        pawns = loose & enemy.pawns
        counts = (min(len(x), 2) for x in (pawns, en_prise, pawns & own.attacks))
        yield self.moves, min(len(loose & officers), 3), *counts, 1

    def king_danger(self):
        own, enemy = self.own, self.enemy
        weak, safe = self.weak_and_safe()
        checks = set().union(*(own.by[k] & self.attacks_as(k, enemy.king) for k in OFFICERS))
        attackers = sum(bool(set(self.board.attacks(x)) & enemy.zone) for _, x in own.officers)
        yield (
            bool(own.of[QUEEN]), min(attackers, 4), min(len(weak & enemy.zone), 6),
            min(len(checks & safe - own.all), 3), min(len(enemy.pawns & enemy.zone), 3), 1,
        )  # fmt: skip

    def checks_by_square(self):
        """The kinds that could check from each safe square."""
        found = {}
        for kind in OFFICERS:
            checks = self.own.by[kind] & self.attacks_as(kind, self.enemy.king)
            for x in checks & self.weak_and_safe()[1] - self.own.all:
                found.setdefault(x, []).append(kind)
        return found

    def safe_checks(self):
        own, enemy, worth = self.own, self.enemy, [1, 3, 3, 5, 9]
        for x, (kind, *_) in self.checks_by_square().items():
            board = self.board.copy()
            board.remove_piece_at(enemy.king)
            board.set_piece_at(x, chess.Piece(kind + 1, WHITE))
            reach, line = set(board.attacks(x)), set(chess.SquareSet.between(x, enemy.king))
            forked = [
                2 if victim != PAWN else 1
                for victim in range(KING)
                for y in enemy.of[victim] & reach
                if y not in enemy.attacks or worth[victim] > worth[kind]
            ]
            flights = min(len(enemy.ring - own.attacks - enemy.all - reach), 3)
            block = 2 if line & enemy.twice else bool(line)
            yield self.moves, kind - 1, max(forked, default=0), flights, block, 1

    def scale_exposure(self):
        own, enemy = self.own, self.enemy
        checks, attacked = Port(self.board.mirror()).checks_by_square(), own.ring & enemy.attacks
        queen = 2 if any(QUEEN in kinds for kinds in checks.values()) else bool(enemy.of[QUEEN])
        flights = min(len(own.ring - enemy.attacks - own.all), 4) // 2
        if checks or attacked:
            yield self.moves, queen, min(len(checks), 2), flights, min(len(attacked), 2), 1

    def passer_run(self):
        own, enemy = self.own, self.enemy
        barred = enemy.all | enemy.attacks - own.attacks
        for x in self.passed:
            path = ahead(x)
            yield (
                self.moves, rank(x) - 1, min(len(path & barred), 3), x + 8 in barred,
                x in enemy.attacks, bool(path & enemy.attacks),
                len(path) < square_distance(max(path), enemy.king), min(len(enemy.officers), 2), 1,
            )  # fmt: skip
