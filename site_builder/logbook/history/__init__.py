"""Each check's history, from git: when it was committed, and whether it moved after its result."""
