"""The page of `opsheet check --html`."""
