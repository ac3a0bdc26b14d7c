"""The classic algorithms, in plain Python."""
