"""Registration of sheets in other tools."""
