"""The formula language: its syntax, its typed form, and what that form means."""
