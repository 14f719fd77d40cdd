"""What `report` and `history` show: the past runs, and how the project stands now."""
