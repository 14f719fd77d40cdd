"""CSV, Parquet and JSON files as DuckDB tables."""
