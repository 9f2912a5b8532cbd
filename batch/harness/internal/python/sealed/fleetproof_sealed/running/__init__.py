"""Runs a project. All that comes out of here is untrusted."""
