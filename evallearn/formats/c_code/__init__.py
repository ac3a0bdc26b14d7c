"""Translating compiled Python, such as features and what they call, into readable C.

`program` collects a file's definitions. `statements` translates one function, with the help of
`loops`, `expressions` and `calls`. The result is both C99 and C++.
"""
