"""`opsheet sizes`."""

from __future__ import annotations

import re
import shlex
from argparse import Namespace
from collections.abc import Mapping

from opsheet import render
from opsheet.commands.options import assignments, input_shapes
from opsheet.engine.inference.infer import formula_name_notes
from opsheet.engine.inference.result import Inference
from opsheet.engine.sizes import illegal, words
from opsheet.engine.sizes.legal import LegalSizes, node_errors
from opsheet.engine.sizes.survey import Limits, Survey, survey, trtexec_flags
from opsheet.registry.diagnostics import fault, has_errors
from opsheet.registry.lookup.registry import load
from opsheet.registry.symbolic import conditions, dims


def run(args: Namespace) -> int:
    given = assignments(args.dim, "--dim")
    ranges = {name: _range(name, text) for name, text in given.items() if ".." in text}
    settings = {name: text for name, text in given.items() if name not in ranges}
    result = illegal.infer(args.model, load(args.ops, strict=False), settings, input_shapes(args.input))
    sizes = LegalSizes(result)
    found = survey(result, sizes, ranges)
    diagnostics = [*result.diagnostics, *formula_name_notes(result), *found.findings]
    rules: dict[str, str] = {}
    if not node_errors(result):
        rules = {name: words.rule(name, sizes.facts) for name in sizes.names}
        rules |= {name: result.text(size) for name, size in result.sizes.set_sizes.items()}
    together = [str(fact) for fact in sizes.facts if len(conditions.symbols(fact.condition)) > 1]
    flags = []
    if found.profile:
        flags = trtexec_flags(result, found.profile)
    if args.format == "json":
        data = {"rules": rules, "together": together, "legal": found.legal, "outputs": found.outputs, "trtexec": flags}
        render.report(diagnostics, "json", data)
        return int(has_errors(diagnostics))
    if not node_errors(result):
        _print_rules(rules, ranges, found)
        render.table([[text] for text in together], "Together")
        _print_outputs(result, found)
        _print_flags(flags, found)
    render.report(diagnostics)
    return int(has_errors(diagnostics))


def _range(name: str, text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,10})\s*\.\.\s*([0-9]{1,10})", text)
    if not match or not int(match[1]) <= int(match[2]) <= dims.MAX_SIZE:
        help = f"Give the least size and the greatest, as in --dim {shlex.quote(f'{name}=200..1024')}."
        raise fault("bad-argument", f"`{text}` is no range of sizes", help=help, dim=name, value=text)
    return range(int(match[1]), int(match[2]) + 1)


def _print_rules(rules: Mapping[str, str], ranges: Mapping[str, range], found: Survey) -> None:
    rows = []
    for name, rule in rules.items():
        values = ""
        if name in ranges:
            values = f"in {ranges[name][0]}..{ranges[name][-1]}: {words.listed(found.legal[name])}"
        rows.append([name, rule, values])
    if not rows:
        print("The inputs have no size to choose.")
    render.table(rows, indent="")


def _print_outputs(result: Inference, found: Survey) -> None:
    rows = []
    for name, limits in found.outputs.items():
        shape = "?"
        if limits is not None:
            shape = f"[{', '.join(map(_limits_text, limits))}]"
        rows.append([name, result[name].dtype or "?", shape])
    render.table(rows, "Outputs")


def _limits_text(limits: Limits) -> str:
    if limits.high is None:
        return f"{limits.low}.."
    if limits.low == limits.high:
        return str(limits.low)
    return f"{limits.low}..{limits.high}"


def _print_flags(flags: list[str], found: Survey) -> None:
    render.table([[shlex.quote(flag)] for flag in flags], "For trtexec")
    if found.profile and (unranged := [name for name in found.profile.smallest if name not in found.legal]):
        print(render.safe(f"  With no range, and so as small as can be: {', '.join(unranged)}"))
