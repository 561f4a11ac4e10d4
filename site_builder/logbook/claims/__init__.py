"""The claims as their source states them, and what an author writes about each."""
