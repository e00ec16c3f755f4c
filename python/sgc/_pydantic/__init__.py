"""The schema of a Python type, narrowed to the texts that Pydantic's validation takes.

Pydantic's own schemas allow more than its validation does. This package imports Pydantic, so it is
imported only once a type is given.

| module | job |
|---|---|
| `generator` | walks a type, and narrows its classes, unions and containers |
| `scalars` | narrows strings, numbers, times and addresses |
| `numerals` | patterns for numbers and dates within bounds |
| `patterns` | rewrites a pattern of Pydantic's in the dialect of JSON Schema |
"""
