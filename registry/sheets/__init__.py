"""The records that a sheet becomes, and an op's signature."""
