"""The binary formats in which chess engines keep training data, read and written compiled."""
