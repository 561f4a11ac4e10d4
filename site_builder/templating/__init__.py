"""From values to text: Jinja templates with numbers, tables, guarded sentences and maths."""
