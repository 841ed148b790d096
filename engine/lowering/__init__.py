"""Replacing custom ops with the standard ops of their bodies."""
