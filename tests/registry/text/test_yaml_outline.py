"""The outline of a YAML document."""

from opsheet.registry.text.yaml_outline import Section, sections

TEXT = """\
--- # op: Comment
"op": [A,
  B]
doc: |
  op: Prose
inputs: {op: x}
aliases:
- urn:acme:D
examples: []
"""


def test_only_the_top_level_keys_count_however_they_are_written():
    assert list(sections(TEXT)) == [
        Section("op", 1, ["A", "B"]),
        Section("doc", 3, ["op: Prose\n"]),
        Section("inputs", 5, ["op", "x"]),
        Section("aliases", 6, ["urn:acme:D"]),
        Section("examples", 8, []),
    ]
