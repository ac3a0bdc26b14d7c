"""Jobs that chain self-play, training and matches."""
