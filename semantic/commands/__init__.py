"""One module for each method of the Python API, under its name."""
