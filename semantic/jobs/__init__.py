"""One module for each job that the Python API offers."""
