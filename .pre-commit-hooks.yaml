- id: opsheet-validate
  name: opsheet validate
  description: Checks operator sheets and runs their examples.
  # The whole folder is checked, not just the changed files, since two files can describe one op.
  entry: opsheet validate
  args: [ops]
  pass_filenames: false
  files: \.(ya?ml|json)$
  language: python
