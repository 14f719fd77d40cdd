"""Lists, classes and quarantines personal data."""
