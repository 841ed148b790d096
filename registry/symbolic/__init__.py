"""Symbolic sizes, conditions on them, and the prover that decides those."""
