"""One YAML sheet describes a neural-network operator, and every tool knows it."""
