"""What has changed in a logbook since a git revision."""
