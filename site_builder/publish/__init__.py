"""What a logbook becomes: its site, its exports and its diff, and which files may go with them."""
