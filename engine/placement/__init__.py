"""Which core runs each node of a model."""
