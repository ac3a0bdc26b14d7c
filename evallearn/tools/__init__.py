"""Tools built on self-play, training and matches. Those packages use nothing from here."""
