"""Any other warehouse, through the user's installed dbt adapter."""
