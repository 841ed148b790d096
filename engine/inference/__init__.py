"""Shape inference over a model."""
