"""Runs tests: the repository's under their own runner, and generated ones under pytest."""
