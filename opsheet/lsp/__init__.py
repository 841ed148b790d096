"""The language server. It has two views of a file.

- What `validate` sees (`checking`) gives the diagnostics, and the values that hovering shows. It is exact, but a
  document with a fault has no records.
- The `outline` can be made of any text. `places` says what belongs at each of its tokens, and `names` what the words
  there can mean. Completion and going to a definition use only these, so they work while a line is half typed.

`project` finds the other files that one needs. Only `server`, `editor` and `positions` know the protocol: all else
counts in offsets of the text.
"""
