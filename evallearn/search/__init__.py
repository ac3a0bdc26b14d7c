"""The compiled searches. Each is written once, for every game."""
