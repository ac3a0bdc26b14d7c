"""`py:FILE.py`: a bot or an evaluator in a file, run in a process of its own."""
