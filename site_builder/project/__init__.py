"""A logbook's folder: its manifest, its configuration, its files and their git repository."""
