"""`opsheet probe`."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from opsheet import render
from opsheet.commands.targets import make_folder
from opsheet.engine.probing.probe import Op, Probe
from opsheet.engine.probing.provider import OLDEST_OPSET, Provider
from opsheet.registry.diagnostics import Place, a_warning, fault, suggestion
from opsheet.registry.loading import builtin_index
from opsheet.registry.loading.reader import qualified
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.onnx_defs import ANY_DOMAIN, DEFAULT_DOMAIN, standard_ops
from opsheet.registry.text.atomic_write import exists_already, is_stream, write_text
from opsheet.registry.text.yaml_writer import Commented, dump


def _chosen(names: list[str], registry: Registry) -> list[Op]:
    """Without --op, the standard ops and the user's."""
    if not names:
        own = {Op(sheet.domain, op) for sheet in registry.user_sheets() for op in sheet.ops}
        return sorted(own | {Op(DEFAULT_DOMAIN, op) for op in standard_ops()})
    chosen = []
    for name in names:
        domain, op = qualified(name, ANY_DOMAIN)
        domains = {sheet.domain for sheet in registry.sheets_named(op) if op in sheet.ops}
        if op in standard_ops():  # Those of control flow have no sheet.
            domains.add(DEFAULT_DOMAIN)
        if domain != ANY_DOMAIN:
            domains &= {domain}
        elif DEFAULT_DOMAIN in domains:
            domains = {DEFAULT_DOMAIN}
        if not domains:
            known = [*builtin_index.words(), *(each for sheet in registry.user_sheets() for each in sheet.ops)]
            help = suggestion(op, set(known) - {op}) or "Check its domain, or add its sheet with --ops."
            raise fault("unknown-op", f"there is no sheet for `{name}`", help=help, op=name)
        chosen += [Op(each, op) for each in sorted(domains)]
    return list(dict.fromkeys(chosen))


def _options(texts: Iterable[str]) -> dict[str, str]:
    """A value is the provider's to read, and may hold `=` and commas."""
    found = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not (key and equals):
            raise fault("bad-argument", f"`--option {text}` is not of the form KEY=VALUE", flag="--option", value=text)
        found[key] = value
    return found


def _check_output(path: Path, force: bool) -> None:
    """Before the provider is asked, which may take minutes."""
    if is_stream(path):
        return
    if path.is_file() and not force:
        raise exists_already(path)
    make_folder(path.parent, "Give the name of a .yaml file.")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise fault("cannot-write", "can't write this file", Place(str(path)), help="Give the name of a .yaml file.")


def _line(op: Op, probe: Probe) -> str:
    if op not in probe.ops:
        return f"{'unknown':8} {render.safe(str(op))}"
    if not probe.ops[op]:
        return f"{render.paint('refused ', 'error')} {render.safe(str(op))}"
    return f"{render.paint('taken   ', 'good')} {render.safe(str(op))}: {render.count(len(probe.ops[op]), 'row')}"


def run(args: Namespace) -> int:
    if not args.timeout > 0:
        raise fault("bad-argument", "--timeout must be above 0")
    if not args.core.strip():
        raise fault("bad-argument", "--core needs a name")
    registry = load(args.ops)
    chosen = _chosen(args.op, registry)
    provider = Provider(args.provider, args.provider_library, _options(args.option), args.timeout)
    _check_output(Path(args.output), args.force)
    with provider:
        if args.opset is not None and not OLDEST_OPSET <= args.opset <= provider.newest_opset:
            raise fault("bad-argument", f"--opset must be from {OLDEST_OPSET} to {provider.newest_opset}")
        probe = Probe(provider, registry, args.opset)
        for number, op in enumerate(chosen, 1):
            with render.counting(f"[{number}/{len(chosen)}] {op}", "models") as progress:
                probe.ask_about(op, progress)
            if args.format == "text":
                print(_line(op, probe), flush=True)
    write_text(
        args.output, dump([Commented(probe.table(args.core), "Written by `opsheet probe`.")]), overwrite=args.force
    )
    outcome = {
        "taken": [str(op) for op, rows in probe.ops.items() if rows],
        "refused": [str(op) for op, rows in probe.ops.items() if not rows],
        "unknown": [str(op) for op in chosen if op not in probe.ops],
    }
    if not outcome["taken"]:
        help = "A provider with a wrong option, or without its device, often takes nothing and gives no error."
        probe.diagnostics.append(a_warning("nothing-taken", f"{provider.name} took none of these ops", help=help))
    render.report(probe.diagnostics, args.format, {"source": provider.source, "models": provider.asked, **outcome})
    if args.format == "text":
        counts = ", ".join(f"{len(ops)} {word}" for word, ops in outcome.items())
        print(f"Wrote {render.safe(args.output)}: {counts}, from {render.count(provider.asked, 'model')}")
    return int(any(item.severity == "warning" for item in probe.diagnostics))
