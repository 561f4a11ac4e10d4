"""Seeing what a run reads, through a hook in each Python process and through its system calls.

The modules that `hook` imports are loaded into the user's interpreter, which may be as old as
Python 3.9 and may lack claimbook. So they use only the standard library and relative imports.
They run on every `open`, so for speed they handle paths as plain strings.
"""
