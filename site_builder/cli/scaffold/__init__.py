"""Starting a logbook. `base/` and `example/` hold its files; `dot-` stands for a leading dot."""
