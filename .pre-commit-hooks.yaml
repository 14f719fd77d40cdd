- id: semantic-validate
  name: semantic validate
  description: Load and cross-check the models, metrics and contracts. Reads no rows.
  entry: semantic validate
  language: python
  pass_filenames: false
  # A deleted model can break a metric, and pre-commit matches no deleted file.
  always_run: true
