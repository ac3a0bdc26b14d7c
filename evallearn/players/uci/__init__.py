"""The Universal Chess Interface, both ways, for any game in that game's own notation."""
