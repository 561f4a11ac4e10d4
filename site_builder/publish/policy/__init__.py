"""Which of a logbook's files leave the author's machine."""
