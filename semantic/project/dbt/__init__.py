"""dbt projects, read as they are: from their files where that is enough, else from dbt's artifacts."""
