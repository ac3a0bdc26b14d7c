"""Reading the published perft counts in the reference folder."""

# Its published counts let a king on h8 castle, as in Chess960. Standard chess drops that right.
CHESS960_ONLY = "r2r3k/p7/3p4/8/8/P6P/8/R3K2R b KQq -"


def published_counts(reference):
    """Each count as (game, position, depth, leaves)."""
    for line in (reference / "chess/perft/standard.epd").read_text().splitlines():
        fen, *counts = line.split(";")
        for depth, leaves in map(str.split, counts):
            yield "chess", fen.strip(), int(depth[1:]), int(leaves)
    for line in (reference / "chess/perft/tricky.perft").read_text().splitlines():
        word, _, rest = line.partition(" ")
        if word == "epd":
            fen = rest
        elif word == "perft" and fen != CHESS960_ONLY:
            yield "chess", fen, *map(int, rest.split())
    for line in (reference / "checkers/perft.tsv").read_text().splitlines()[1:]:
        fen, depth, leaves = line.split("\t")
        yield "checkers", fen, int(depth), int(leaves)
