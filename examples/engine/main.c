// A small chess engine, to be tuned: see docs/tutorial-engine.md.
//
//   cc -O2 main.c -o engine
//   ./engine                                           speaks UCI
//   ./engine trace < positions.csv > coefficients.csv

#include <limits.h>
#include <time.h>

#include "board.h"
#include "eval.h"

enum { MATE = 30000, MAX_DEPTH = 32, MAX_PLY = 96, MAX_GAME = 8192, MOVES_TO_PLAN = 30 };

static const char START[] = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

// The game's positions up to `root`, and after it those of the line being searched.
static Board line[MAX_GAME + MAX_PLY + 1], *root = line;
static Move best_move;
static long nodes, node_limit;
static double deadline;  // in milliseconds of CPU time
static int may_stop, stopped;

static double now(void) { return 1000.0 * clock() / CLOCKS_PER_SEC; }

static int is_drawn(const Board *board) {
    for (int back = 4; back <= board->halfmove_clock && back <= board - line; back += 2)
        if (!memcmp(board->kind, board[-back].kind, sizeof board->kind) &&
            !memcmp(board->owner, board[-back].owner, sizeof board->owner))
            return 1;
    return board->halfmove_clock >= 100;
}

// The best move so far, then promotions and captures of much by little. A quiet move has 0.
static int priority(const Board *board, Move move) {
    if (board == root && !memcmp(&move, &best_move, sizeof move)) return INT_MAX;
    int victim = board->kind[move.to];
    return 8 * move.promotion + (victim == EMPTY ? 0 : 8 * (victim + 1) - board->kind[move.from]);
}

static Move take_best(const Board *board, Move *moves, int count) {
    int best = 0;
    for (int index = 1; index < count; index++)
        if (priority(board, moves[index]) > priority(board, moves[best])) best = index;
    Move move = moves[best];
    moves[best] = moves[count - 1];
    return move;
}

// Alpha-beta, for the mover. From depth 0 on, it tries only captures and promotions.
static int search(Board *board, int depth, int alpha, int beta) {
    int ply = board - root, checked = in_check(board, board->side), has_move = 0;
    stopped |= may_stop && (nodes >= node_limit || (nodes % 256 == 0 && now() >= deadline));
    nodes++;
    if (stopped || ply == MAX_PLY || (ply > 0 && is_drawn(board))) return 0;
    int quiescent = depth <= 0 && !checked;
    if (quiescent) {
        int score = evaluate(board, &(Trace){0}) * (board->side == WHITE ? 1 : -1);
        if (score > alpha) alpha = score;
    }
    Move moves[MAX_MOVES];
    for (int count = alpha < beta ? generate(board, moves) : 0; count > 0 && alpha < beta; count--) {
        Move move = take_best(board, moves, count);
        if (quiescent && priority(board, move) == 0) break;
        if (!play(board, move, board + 1)) continue;
        has_move = 1;
        int score = -search(board + 1, depth - 1, -beta, -alpha);
        if (stopped) return 0;
        if (score > alpha) {
            alpha = score;
            if (board == root) best_move = move;
        }
    }
    return has_move || quiescent ? alpha : checked ? ply - MATE : 0;
}

static long number_after(const char *command, const char *word, long otherwise) {
    const char *found = strstr(command, word);
    return found ? atol(found + strlen(word)) : otherwise;
}

// It does not listen while it thinks, so a `go` with no limit gets a second.
static void go(const char *command) {
    long depth_limit = number_after(command, "depth", MAX_DEPTH);
    long clock_time = number_after(command, root->side == WHITE ? "wtime" : "btime", -1);
    long usual = strstr(command, "nodes") || strstr(command, "depth") ? INT_MAX : 1000;
    if (clock_time >= 0) usual = clock_time / MOVES_TO_PLAN;
    deadline = now() + number_after(command, "movetime", usual);
    node_limit = number_after(command, "nodes", LONG_MAX);
    nodes = stopped = 0;
    best_move = (Move){0};
    for (int depth = 1; depth <= depth_limit; depth++) {
        may_stop = depth > 1;
        int score = search(root, depth, -MATE - 1, MATE + 1), plies = MATE - abs(score);
        if (stopped || best_move.from == best_move.to) break;
        printf("info depth %d nodes %ld score ", depth, nodes);
        if (plies <= MAX_PLY) printf("mate %d", (plies + 1) / 2 * (score > 0 ? 1 : -1));
        else printf("cp %d", score);
        printf(" pv %s\n", move_text(best_move));
    }
    printf("bestmove %s\n", best_move.from == best_move.to ? "0000" : move_text(best_move));
}

static void set_position(char *command) {
    char *fen = strstr(command, "fen "), *played = strstr(command, "moves");
    read_fen(root = line, fen ? fen + 4 : START);
    if (!played) return;
    for (char *word = strtok(played + 5, " \r\n"); word; word = strtok(NULL, " \r\n")) {
        Move moves[MAX_MOVES];
        int index = generate(root, moves) - 1;
        while (index >= 0 && strcmp(word, move_text(moves[index]))) index--;
        if (index < 0 || root == line + MAX_GAME || !play(root, moves[index], root + 1)) return;
        root++;
    }
}

static long perft(Board *board, int depth) {
    Move moves[MAX_MOVES];
    long total = depth <= 0;
    for (int index = depth > 0 ? generate(board, moves) : 0; index-- > 0;)
        if (play(board, moves[index], board + 1)) total += perft(board + 1, depth - 1);
    return total;
}

static int begins(const char *command, const char *word) {
    return !strncmp(command, word, strlen(word));
}

int main(int count, char **arguments) {
    static char command[8 * MAX_GAME];
    if (count > 1 && !strcmp(arguments[1], "trace")) return trace_positions();
    read_fen(root, START);
    while (fgets(command, sizeof command, stdin) && !begins(command, "quit")) {
        if (begins(command, "ucinewgame")) read_fen(root = line, START);
        else if (begins(command, "uci")) puts("id name Example\nid author evallearn\nuciok");
        else if (begins(command, "isready")) puts("readyok");
        else if (begins(command, "position")) set_position(command);
        else if (begins(command, "go perft")) printf("%ld\n", perft(root, atoi(command + 8)));
        else if (begins(command, "go")) go(command);
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
