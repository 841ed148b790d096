"""YAML and files: reading with places, hints for slips, and writing."""
