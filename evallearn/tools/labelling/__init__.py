"""`label`: new scores for stored positions."""
