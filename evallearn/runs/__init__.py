"""What self-play and matches share: the game loop, openings, workers and resuming."""
