// The evaluation's weights: textbook piece values, and nothing else yet.

#define S(opening, endgame) {opening, endgame}

typedef struct {
    int opening, endgame;
} Score;

// pawn, knight, bishop, rook, queen
static const Score material[5] = {S(100, 100), S(300, 300), S(300, 300), S(500, 500), S(900, 900)};

// For each step toward the centre, by kind of piece.
static const Score centre[6] = {S(0, 0), S(0, 0), S(0, 0), S(0, 0), S(0, 0), S(0, 0)};

// For each rank away from home, by kind of piece.
static const Score advance[6] = {S(0, 0), S(0, 0), S(0, 0), S(0, 0), S(0, 0), S(0, 0)};

// For each square that a knight, bishop, rook or queen can move to.
static const Score mobility[4] = {S(0, 0), S(0, 0), S(0, 0), S(0, 0)};

// On ranks 2 to 7.
static const Score passed_pawn[6] = {S(0, 0), S(0, 0), S(0, 0), S(0, 0), S(0, 0), S(0, 0)};

static const Score tempo = S(0, 0);
