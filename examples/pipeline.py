"""The whole loop on one screen: self-play, features, labels, a fit, and a match."""

import tempfile

from evallearn import Dataset, EvaluationRegressor, Limit, PositionFeatures, match, self_play
from evallearn.datasets import NO_SCORE

GAME = "checkers"
LAMBDA = 0.85  # 1 labels a position by its game's result, and 0 by its own search score

# 1. Self-play. The player "material" searches two plies ahead, and only counts pieces.
with tempfile.TemporaryDirectory() as folder:
    self_play(GAME, 300, folder, player="material", limit=Limit(depth=2))
    dataset = Dataset(folder)
    game, records = dataset.game, list(dataset)

# 2. Labels, by TD(λ): a blend of the search's later scores and the result, from 0 to 1.
positions, y = [], []
for record in records:
    line = [game.position(record.start)]
    for move in record.moves:
        line.append(line[-1].play(move))
    label = record.result
    for ply in reversed(range(len(record.moves))):
        if record.scores[ply] == NO_SCORE:  # the move was not searched
            continue
        expected = 1 / (1 + 10 ** (-record.scores[ply] / 400))
        later = expected if record.explored[ply] else label  # ignore what follows a random move
        label = (1 - LAMBDA) * expected + LAMBDA * later
        if not line[ply].board.jumpers(line[ply].side):  # only quiet positions are judged
            positions.append(line[ply])
            y.append(label)

# 3. Features: a row for each position, and a named column for each weight.
features = PositionFeatures(GAME, "men,kings,piece_square,back_rank,mobility,runaway_men")
X = features.fit_transform(positions)

# 4. The fit: logistic regression, so that 1 / (1 + 10 ** (-X @ weights / 400)) is near y.
weights = EvaluationRegressor(ridge=30).fit(X, y).coef_
model = features.to_model(weights)

# 5. The weights go back into the search, and play the player that they learned from.
result = match(GAME, model, "material", limit=Limit(depth=3), pairs=100)
print(result.sentence)
