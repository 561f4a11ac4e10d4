"""Claims, their checks and histories, and the verdicts that follow from them."""
