#include "evaluator.h"
static int exported_score(const Board *board) {
    static EvallearnCache cache;
    EvallearnPosition position = {.side = board->side};
    FOR_EACH_SQUARE(square) if (board->kind[square] != EMPTY) {
        uint64_t bit = 1ull << (8 * (square >> 4) + (square & 7));
        position.by_side[(int)board->owner[square]] |= bit;
        position.by_kind[(int)board->kind[square]] |= bit;
    }
    for (int right = 0; right < 4; right++)  // the rooks on h1, a1, h8 and a8
        position.castling |= (board->castling >> right & 1ull) << (int[]){7, 0, 63, 56}[right];
    return evallearn_evaluate(&position, &cache);
}
#define evaluate(board, trace) exported_score(board)
