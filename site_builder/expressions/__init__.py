"""From an expression's text to a value that knows what it rests on.

`evaluator` parses the text and `rewriting` routes its operators to `operators`. `lookup` reads keys
from the results, and `filters` lists every filter. The other modules do those filters' work.
"""
