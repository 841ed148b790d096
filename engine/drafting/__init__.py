"""First drafts of sheets, from the nodes of a model."""
