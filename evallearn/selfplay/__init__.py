"""Playing games: the game loop, its workers, and `generate.self_play`, which stores the games."""
