- id: kg-check
  name: kg check
  description: Judge the working tree against the rules in kg.toml.
  entry: kg check
  language: python
  pass_filenames: false
  always_run: true
- id: kg-review
  name: kg review
  description: Stop a commit that leaves a use of removed code behind, or newly breaks a rule.
  entry: kg review
  language: python
  pass_filenames: false
  always_run: true
