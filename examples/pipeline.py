"""The whole loop on one screen: self-play, features, labels, a fit, and a match."""

import tempfile

from evallearn import (
    EvaluationRegressor,
    Limit,
    PositionFeatures,
    labelled_positions,
    match,
    self_play,
)

GAME = "checkers"

# 1. Self-play. The player "material" searches two plies ahead, and only counts pieces.
with tempfile.TemporaryDirectory() as folder:
    self_play(GAME, 1000, folder, player="material", limit=Limit(depth=2))

    # 2. Labels for the quiet positions, from 0 to 1, by TD(λ). From the game's result backwards:
    #    y[t] = (1 - λ) × v[t] + λ × y[t + 1], where v is the search's expected result.
    positions, y, games = labelled_positions(folder, "td")

# 3. Features: a row for each position, and a named column for each weight.
features = PositionFeatures(GAME, "men,kings,piece_square,back_rank,mobility,runaway_men")
X = features.fit_transform(positions)

# 4. The fit: logistic regression, so that 1 / (1 + 10 ** (-X @ weights / 400)) is near y.
weights = EvaluationRegressor(ridge=30).fit(X, y).coef_
model = features.to_model(weights)

# 5. The weights go back into the search, and play the player that they learned from.
result = match(GAME, model, "material", limit=Limit(depth=3), pairs=100)
print(result.sentence)
