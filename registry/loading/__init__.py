"""From files to checked sheets and core tables."""
