"""What every layer shares: names, errors, types, and the SQL models as trees."""
