"""`import`, `export` and `info`."""
