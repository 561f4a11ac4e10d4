"""The generator behind `claimbook`. All of it is private."""
