"""Games whose rules run as Python: classes with AIMA's methods, and OpenSpiel's games."""

OPENSPIEL = "openspiel:"  # begins the name of each of its games
