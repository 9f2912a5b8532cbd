"""Starts a web application through the helper of its tests: to learn its routes, and to play the search."""
