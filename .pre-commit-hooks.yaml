- id: kg-check
  name: kg check
  description: Judge the working tree against the rules in kg.toml.
  entry: kg check
  language: python
  pass_filenames: false
  always_run: true
