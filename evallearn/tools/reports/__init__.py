"""Self-contained HTML pages about runs, models, datasets and the results of the other tools."""
