#include "eval.h"
#include "evaluator.h"  // from `evallearn export --format evaluator`
#define evaluate(board, trace) exported_score(board)
static int exported_score(const Board *board) {
    static EvallearnCache cache;
    EvallearnPosition position = {.side = board->side};
    FOR_EACH_SQUARE(square) if (board->kind[square] != EMPTY) {
        uint64_t bit = 1ull << (8 * (square >> 4) + (square & 7)), kind = board->kind[square];
        position.by_side[board->owner[square] == BLACK] |= bit;
        position.by_kind[kind] |= bit;
        if (kind == ROOK && (board->castling & castling_lost(square))) position.castling |= bit;
    }
    return evallearn_evaluate(&position, &cache);
}
