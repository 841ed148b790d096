"""What a sheet means. Internal: the public names are those of `opsheet`."""
