"""The statistics behind the filters: plain arrays in, and a `Fitted` out.

`clusters` and `strata` give each observation a code that counts from 0, with no code left unused.
A NaN among the observations makes the estimate NaN. SciPy is imported only when it is needed.
"""
