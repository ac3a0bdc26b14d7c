// The evaluation, and the tracer that writes its coefficients for tuning.

#include "weights.h"

enum { FULL_PHASE = 24, FULL_SCALE = 16, LONGEST_TABLE = 8 };

// How many more times White collects each weight than Black does.
typedef struct {
    int material[LONGEST_TABLE], centre[LONGEST_TABLE], advance[LONGEST_TABLE];
    int mobility[LONGEST_TABLE], passed_pawn[LONGEST_TABLE], tempo;
    int phase, endgame_scale;
} Trace;

// A term is recorded where it is scored, so that the two cannot drift apart.
#define ADD(weight, count)                              \
    do {                                                \
        int times = side == WHITE ? (count) : -(count); \
        sum.opening += times * weight.opening;          \
        sum.endgame += times * weight.endgame;          \
        trace->weight += times;                         \
    } while (0)

static int steps_from_edge(int line) { return line < 4 ? line : 7 - line; }

static int is_passed(const Board *board, int side, int square) {
    for (int ahead = square + forward(side); !OFF_BOARD(ahead); ahead += forward(side))
        for (int guard = ahead - 1; guard <= ahead + 1; guard++)
            if (holds(board, guard, !side, PAWN)) return 0;
    return 1;
}

// White's score. It adds the coefficients to `trace`, which must start as zeros.
static int evaluate(const Board *board, Trace *trace) {
    static const int PHASES[6] = {0, 1, 1, 2, 4, 0};
    Score sum = {0, 0};
    Move moves[32];
    int side = board->side, pawns[2] = {0, 0};
    ADD(tempo, 1);
    FOR_EACH_SQUARE(square) {
        int kind = board->kind[square];
        if (kind == EMPTY) continue;
        side = board->owner[square];
        int rank = relative_rank(side, square);
        trace->phase += PHASES[kind];
        pawns[side] += kind == PAWN;
        if (kind != KING) ADD(material[kind], 1);
        ADD(centre[kind], steps_from_edge(square & 7) + steps_from_edge(rank));
        ADD(advance[kind], rank);
        if (kind == PAWN && is_passed(board, side, square)) ADD(passed_pawn[rank - 1], 1);
        if (kind != PAWN && kind != KING)
            ADD(mobility[kind - KNIGHT], (int)(piece_moves(board, square, moves) - moves));
    }
    // An ending is harder to win with fewer pawns.
    trace->endgame_scale = FULL_SCALE - 8 + pawns[sum.endgame < 0 ? BLACK : WHITE];
    int phase = trace->phase < FULL_PHASE ? trace->phase : FULL_PHASE;
    int endgame = sum.endgame * trace->endgame_scale / FULL_SCALE;
    return (sum.opening * phase + endgame * (FULL_PHASE - phase)) / FULL_PHASE;
}

// One column for each element of a table, under the name that it has in weights.h.
#define PRINT_TABLE(table)                                                  \
    for (size_t index = 0; index < sizeof table / sizeof *table; index++) { \
        if (trace) printf(",%d", trace->table[index]);                      \
        else printf(",%s[%zu]", #table, index);                             \
    }

// Ends a line with the coefficients; or, given no trace, with their names.
static void print_coefficients(const Trace *trace) {
    PRINT_TABLE(material)
    PRINT_TABLE(centre)
    PRINT_TABLE(advance)
    PRINT_TABLE(mobility)
    PRINT_TABLE(passed_pawn)
    if (trace) printf(",%d\n", trace->tempo);
    else printf(",tempo\n");
}

// Prints one cell of a CSV line, which may be empty, and a comma.
static void copy_cell(const char *line, int column) {
    for (; column > 0 && *line; line++) column -= *line == ',';
    printf("%.*s,", (int)strcspn(line, ",\r\n"), line);
}

// Turns the CSV file that `evallearn export` writes, in White's view, into coefficients.
static int trace_positions(void) {
    enum { RESULT_COLUMN = 1, SCORE_COLUMN = 2, GAME_COLUMN = 5 };
    char line[512], fen[128];
    printf("game,result,score,eval,phase,endgame_scale");
    print_coefficients(NULL);
    while (fgets(line, sizeof line, stdin)) {
        Board board;
        Trace trace = {0};
        if (sscanf(line, "\"%127[^\"]", fen) != 1) {
            fprintf(stderr, "this does not begin with a FEN in quotes: %s", line);
            return EXIT_FAILURE;
        }
        if (!strcmp(fen, "fen")) continue;  // the header
        read_fen(&board, fen);
        int eval = evaluate(&board, &trace);
        copy_cell(line, GAME_COLUMN);
        copy_cell(line, RESULT_COLUMN);
        copy_cell(line, SCORE_COLUMN);
        printf("%d,%d,%g", eval, trace.phase, (double)trace.endgame_scale / FULL_SCALE);
        print_coefficients(&trace);
    }
    return EXIT_SUCCESS;
}
