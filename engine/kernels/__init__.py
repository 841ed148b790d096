"""Running one node on arrays, by the user's kernel or else by the body, with the sheet's checks around it."""
