"""Other formats for sheets."""
