"""`semantic report`: how the project stands now."""
