"""A logbook in the formats of other tools."""
