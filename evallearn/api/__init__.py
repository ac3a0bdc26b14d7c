"""The public API, by area. Import its names from `evallearn`; every release keeps them."""
