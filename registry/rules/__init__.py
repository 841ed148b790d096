"""A sheet applied to one node: its inputs bound, its outputs and its body built."""
