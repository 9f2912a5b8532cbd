"""Reads a project from its syntax trees. Nothing here runs any of its code."""
