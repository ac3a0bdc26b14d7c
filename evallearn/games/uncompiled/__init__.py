"""Games whose rules run as Python: classes with AIMA's methods, and OpenSpiel's games."""
