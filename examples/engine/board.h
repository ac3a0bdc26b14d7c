// The rules of chess, on a 0x88 board: a square is 16 * rank + file, and a1 is 0.

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WHITE, BLACK };
enum { PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING, EMPTY };
enum { NO_SQUARE = -1, MAX_MOVES = 256 };

#define OFF_BOARD(square) ((square) & 0x88)
#define FOR_EACH_SQUARE(square) for (int square = 0; square < 128; square = (square + 9) & ~8)

typedef struct {
    signed char kind[128], owner[128];  // an empty square's owner is -1
    int side, king[2], en_passant, halfmove_clock;
    int castling;  // a bit for each of K, Q, k and q
} Board;

typedef struct {
    int from, to, promotion;  // a promotion of PAWN is none
} Move;

static const char LETTERS[] = "pnbrqk";
static const int STEPS[6][9] = {
    [KNIGHT] = {14, 18, 31, 33, -14, -18, -31, -33},
    [BISHOP] = {15, 17, -15, -17},
    [ROOK] = {1, 16, -1, -16},
    [QUEEN] = {15, 17, -15, -17, 1, 16, -1, -16},
    [KING] = {15, 17, -15, -17, 1, 16, -1, -16},
};

static int forward(int side) { return side == WHITE ? 16 : -16; }
static int relative_rank(int side, int square) { return (square >> 4) ^ (7 * side); }
static int slides(int kind) { return kind != KNIGHT && kind != KING; }

static int holds(const Board *board, int square, int side, int kind) {
    return !OFF_BOARD(square) && board->owner[square] == side && board->kind[square] == kind;
}

static void put(Board *board, int square, int side, int kind) {
    board->owner[square] = side;
    board->kind[square] = kind;
    if (kind == KING) board->king[side] = square;
}

static void read_fen(Board *board, const char *fen) {
    char pieces[100] = "", side = 'w', castling[5] = "", en_passant[3] = "-";
    memset(board, 0, sizeof *board);
    sscanf(fen, "%99s %c %4s %2s %d", pieces, &side, castling, en_passant, &board->halfmove_clock);
    FOR_EACH_SQUARE(square) put(board, square, -1, EMPTY);
    int square = 0x70;
    for (const char *c = pieces; *c; c++) {
        const char *letter = strchr(LETTERS, tolower(*c));
        if (*c == '/') square -= 24;
        else if (isdigit(*c)) square += *c - '0';
        else if (letter && !OFF_BOARD(square)) put(board, square++, !isupper(*c), letter - LETTERS);
    }
    board->side = side == 'b';
    for (int right = 0; right < 4; right++)
        if (strchr(castling, "KQkq"[right])) board->castling |= 1 << right;
    board->en_passant =
        en_passant[0] == '-' ? NO_SQUARE : 16 * (en_passant[1] - '1') + en_passant[0] - 'a';
}

static int is_attacked(const Board *board, int square, int by) {
    int behind = square - forward(by);
    if (holds(board, behind - 1, by, PAWN) || holds(board, behind + 1, by, PAWN)) return 1;
    for (int kind = KNIGHT; kind <= KING; kind++)
        for (const int *step = STEPS[kind]; *step; step++) {
            int from = square + *step;
            while (slides(kind) && !OFF_BOARD(from) && board->kind[from] == EMPTY) from += *step;
            if (holds(board, from, by, kind)) return 1;
        }
    return 0;
}

static int in_check(const Board *board, int side) {
    return is_attacked(board, board->king[side], !side);
}

// Each `..._moves` function writes from `next` on, and returns the end of what it wrote.
static Move *piece_moves(const Board *board, int from, Move *next) {
    int kind = board->kind[from], side = board->owner[from];
    for (const int *step = STEPS[kind]; *step; step++)
        for (int to = from + *step; !OFF_BOARD(to) && board->owner[to] != side; to += *step) {
            *next++ = (Move){from, to, PAWN};
            if (board->kind[to] != EMPTY || !slides(kind)) break;
        }
    return next;
}

static Move *pawn_moves(const Board *board, int from, Move *next) {
    int side = board->side, ahead = from + forward(side), rank = relative_rank(side, from);
    for (int to = ahead - 1; to <= ahead + 1; to++) {
        if (OFF_BOARD(to)) continue;
        int captures = board->owner[to] == !side || to == board->en_passant;
        if (to == ahead ? board->kind[to] != EMPTY : !captures) continue;
        if (rank < 6) *next++ = (Move){from, to, PAWN};
        else for (int kind = QUEEN; kind >= KNIGHT; kind--) *next++ = (Move){from, to, kind};
    }
    if (rank == 1 && board->kind[ahead] == EMPTY && board->kind[ahead + forward(side)] == EMPTY)
        *next++ = (Move){from, ahead + forward(side), PAWN};
    return next;
}

static Move *castling_moves(const Board *board, Move *next) {
    int side = board->side, king = board->king[side];
    for (int is_long = 0; is_long < 2; is_long++) {
        int step = is_long ? -1 : 1, allowed = board->castling >> (2 * side + is_long) & 1;
        for (int away = 1; allowed && away <= 2 + is_long; away++)
            allowed = board->kind[king + away * step] == EMPTY;
        if (allowed && !in_check(board, side) && !is_attacked(board, king + step, !side))
            *next++ = (Move){king, king + 2 * step, PAWN};
    }
    return next;
}

// Returns the number of moves. Some may leave the king in check, and `play` refuses those.
static int generate(const Board *board, Move *moves) {
    Move *next = castling_moves(board, moves);
    FOR_EACH_SQUARE(from)
        if (board->owner[from] == board->side)
            next = (board->kind[from] == PAWN ? pawn_moves : piece_moves)(board, from, next);
    return next - moves;
}

static int castling_lost(int square) {
    static const int LOST[128] = {[0x07] = 1, [0x00] = 2, [0x04] = 3,
                                  [0x77] = 4, [0x70] = 8, [0x74] = 12};
    return LOST[square];
}

// Writes the position after `move` to `child`, and returns whether the move is legal.
static int play(const Board *board, Move move, Board *child) {
    int side = board->side, kind = board->kind[move.from], distance = abs(move.to - move.from);
    int middle = (move.from + move.to) / 2;
    *child = *board;
    put(child, move.from, -1, EMPTY);
    put(child, move.to, side, move.promotion ? move.promotion : kind);
    if (kind == PAWN && move.to == board->en_passant) put(child, move.to - forward(side), -1, EMPTY);
    if (kind == KING && distance == 2) {
        put(child, move.to > move.from ? move.from + 3 : move.from - 4, -1, EMPTY);
        put(child, middle, side, ROOK);
    }
    child->side = !side;
    child->en_passant = kind == PAWN && distance == 32 ? middle : NO_SQUARE;
    child->castling &= ~(castling_lost(move.from) | castling_lost(move.to));
    child->halfmove_clock++;
    if (kind == PAWN || board->kind[move.to] != EMPTY) child->halfmove_clock = 0;
    return !in_check(child, side);
}

static const char *move_text(Move move) {
    static char text[6];
    text[0] = 'a' + (move.from & 7), text[1] = '1' + (move.from >> 4);
    text[2] = 'a' + (move.to & 7), text[3] = '1' + (move.to >> 4);
    text[4] = move.promotion ? LETTERS[move.promotion] : '\0';
    return text;
}
