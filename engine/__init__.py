"""What is done with a model. Internal: the public names are those of `opsheet`."""
