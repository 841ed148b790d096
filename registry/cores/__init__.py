"""Cores, and whether one of their rows takes a node."""
