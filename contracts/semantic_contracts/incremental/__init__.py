"""Between full scans: reads what is new or still open, and takes the rest from earlier runs."""
