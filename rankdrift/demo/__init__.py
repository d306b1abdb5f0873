"""A synthetic study, and the mock sites that serve it on loopback."""
