"""What a code scanning service shows about each code of `opsheet validate`, beside a finding's own message."""

from __future__ import annotations

from typing import NamedTuple


class _Rule(NamedTuple):
    description: str
    help: str


_RULES = {
    "unreadable": _Rule("A file is missing or can't be read.", "Check its path and its permissions."),
    "encoding": _Rule("A file is not UTF-8 or UTF-16 text.", "Save it as UTF-8."),
    "yaml": _Rule("A file is not valid YAML.", "Indent with spaces, close each bracket and quote, and use no tags."),
    "needs-quotes": _Rule("YAML would misread a formula.", "Put the formula in quotes, as the message shows."),
    "look-alike": _Rule("A curly quote or a no-break space stands outside prose.", "Type the plain sign in its place."),
    "repeated-key": _Rule("A key stands twice in one mapping.", "Keep one of them, or rename one."),
    "unknown-key": _Rule("A key has no meaning here.", "Check its spelling and indentation against `opsheet schema`."),
    "missing-key": _Rule("A key that is needed is missing.", "Add the key that the message names."),
    "bad-value": _Rule("A value has the wrong type, or is not allowed.", "Give one that `opsheet schema` allows."),
    "newer-format": _Rule("The sheet is for a later opsheet.", "Upgrade opsheet."),
    "sorted-keys": _Rule("A tool seems to have sorted the sheet's inputs.", "Write the inputs as a list, in order."),
    "duplicate": _Rule("Two sheets, aliases, tables or names clash.", "Rename or remove one of the two."),
    "too-large": _Rule(
        "A file or a formula is past a limit.", "Split the file, or name parts of the formula in `let`."
    ),
    "no-sheets": _Rule("The paths hold no sheet.", "Give a sheet, or a folder of `.yaml` files."),
    "syntax": _Rule("A formula or a pattern can't be read.", "Write a formula as Python, and a pattern as `T[n, *s]`."),
    "unknown-dtype": _Rule("No dtype has this name.", "Correct it, or declare it as a type variable under `types`."),
    "unknown-name": _Rule("A name is not defined.", "Correct it, or define it in a pattern, `attributes` or `let`."),
    "unknown-op": _Rule("A core table lists an op that nothing describes.", "Correct its name, or add its sheet."),
    "unknown-core": _Rule("No core has this name.", "Take one that `opsheet list` shows, or add its table."),
    "bad-call": _Rule("A function has the wrong arguments.", "Give those that the message lists."),
    "wrong-kind": _Rule("A value is of the wrong kind, such as a list for a dim.", "Index it, or spread it with `*`."),
    "fractional-dim": _Rule("A dim may be no whole number.", "Divide with `//`, or round with `floor` or `ceil`."),
    "circular": _Rule("A definition depends on itself.", "Break the circle that the message shows."),
    "broken-library": _Rule("The sheet uses a library that has a fault.", "Mend the library first."),
    "bad-count": _Rule("The lists of tensors can't be counted.", "Give a `count` that a node's tensors determine."),
    "ambiguous-lists": _Rule("A node can't tell where each list of tensors ends.", "Give each list a `count`."),
    "ambiguous-sheet": _Rule(
        "The `when` of two sheets holds for one node.", "Change one, so that they never both hold."
    ),
    "bad-example": _Rule("An example is malformed.", "Give it the sheet's inputs, and its outputs or an `error`."),
    "example-failed": _Rule("The sheet does not give what an example expects.", "Mend the formula or the example."),
    "formula-failed": _Rule("A formula can't be computed.", "Guard it with a condition under `require`."),
    "bad-body": _Rule(
        "A body lacks an output, or contradicts the sheet.", "Compute each output, with the sheet's type."
    ),
    "body-failed": _Rule("A body can't be run on an example.", "Mend the line that the message names."),
    "cannot-lower": _Rule("A body can't be built for an example.", "Mend the line that the message names."),
    "no-example": _Rule("A sheet has no example.", "Add one under `examples`, with shapes from a real run."),
    "unused-name": _Rule("Nothing uses a `let` name or a type variable.", "Use it, or remove it."),
    "dead-row": _Rule("A row of a core can never match.", "Give it dtypes that the op allows, or remove it."),
    "shadowing-alias": _Rule("An alias is also the name of another op.", "Give the alias a domain, or remove it."),
    "entry-point": _Rule("An installed package's entry point gives no sheets.", "Mend or uninstall that package."),
}


def sarif_rule(code: str, level: str) -> dict[str, object]:
    """The code's entry under `rules`. An example can meet any fault of a node, and those share one text."""
    rule = _RULES.get(code, _Rule(f"The fault `{code}`.", "The finding's message gives its cause and the next step."))
    return {
        "id": code,
        "shortDescription": {"text": rule.description},
        "fullDescription": {"text": f"{rule.description} {rule.help}"},
        "help": {"text": rule.help, "markdown": rule.help},
        "defaultConfiguration": {"level": level},
    }
