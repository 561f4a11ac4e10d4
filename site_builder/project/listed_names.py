"""The one list of names that claimbook takes notice of. The manual prints it.

A name may widen an interval, raise a doubt or spare a warning. It never makes a check hold or fail.
"""

# A column with one of these words in its name groups the rows, if its labels repeat.
GROUPINGS = ("fold", "participant", "patient", "repeat", "run", "seed", "subject", "trial")
# A last row whose label ends in one of these words may sum up the others.
SUMMARIES = ("average", "avg", "mean", "median", "overall", "sd", "std", "sum", "total", "totals")
# In prose, a decimal after one of these words names something, and is no result.
REFERENCES = (
    *("algorithm", "appendix", "arxiv", "assumption", "chapter", "corollary", "definition", "doi"),
    *("eq", "equation", "fig", "figure", "lemma", "prop", "proposition", "release", "remark"),
    *("sec", "section", "table", "theorem", "thm", "version", "§"),
)
