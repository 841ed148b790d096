"""What commands do with sheets alone: lint, run examples, describe and compare."""
