"""Rules that compare contracts with their earlier versions."""
