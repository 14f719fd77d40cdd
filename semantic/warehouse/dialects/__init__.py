"""Where engines give different answers to what sqlglot takes for the same SQL. One file to a subject.

DuckDB is the reference. SQL that a user wrote for the engine itself is left as it is.
"""
