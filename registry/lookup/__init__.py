"""Which sheet describes an op."""
