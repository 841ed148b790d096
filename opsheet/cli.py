"""The command's arguments and exit status. What each command does is in `opsheet/commands`."""

from __future__ import annotations

import argparse
import importlib
import keyword
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout

from opsheet import process, render
from opsheet.registry.diagnostics import OpsheetError, suggestion
from opsheet.registry.text.atomic_write import STDOUT, descriptor

_EPILOG = "Exit status: 0 fine, 1 findings, 2 can't run. `opsheet COMMAND --help` tells more."


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "opsheet", description="One YAML sheet describes an ONNX operator, and every tool knows it.", epilog=_EPILOG
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(
        name: str, job: str, *, ops: bool = True, formats: Sequence[str] = ("json",)
    ) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=job, description=f"{job[0].upper()}{job[1:]}.", allow_abbrev=False)
        sub.set_defaults(parser=sub)
        if ops:
            sub.add_argument(
                "--ops", action="append", default=[], metavar="PATH", help="add a file or folder of sheets"
            )
        if formats:
            sub.add_argument("--format", choices=["text", *formats], default="text", help="how to print the report")
        return sub

    def model(sub: argparse.ArgumentParser, dims: bool = True) -> None:
        sub.add_argument("model", metavar="MODEL", help="a .onnx file, or one of onnx's text formats")
        if dims:
            sub.add_argument("--dim", action="append", default=[], metavar="NAME=FORMULA", help="set a named size")

    def output(sub: argparse.ArgumentParser, what: str, required: bool = True, force: bool = True) -> None:
        sub.add_argument("-o", "--output", metavar="OUT", required=required, help=what)
        if force:
            sub.add_argument("--force", action="store_true", help="overwrite files")

    model(sub := command("infer", "infer the shape of every tensor of a model"))
    output(sub, "write the annotated model", required=False, force=False)
    sub.add_argument("--input", action="append", default=[], metavar="NAME=1,3,H,W", help="set an input's shape")
    sub.add_argument("--why", metavar="TENSOR", help="show where a shape or a named size comes from")
    sub.add_argument("--all", action="store_true", help="list every tensor")
    sub.add_argument(
        "--strict", action="store_true", help="count an op with no sheet, or of another opset, as a finding"
    )

    model(sub := command("sizes", "say which input sizes a model takes"), dims=False)
    sub.add_argument(
        "--dim",
        action="append",
        default=[],
        metavar="NAME=LOW..HIGH",
        help="give a size a range, or set it to a formula",
    )
    sub.add_argument("--input", action="append", default=[], metavar="NAME=1,3,H,W", help="set an input's shape")

    sub = command("validate", "check sheets and run their examples", formats=("json", "github", "sarif"))
    sub.add_argument("paths", nargs="+", metavar="PATH", help="a file or folder of sheets")
    sub.add_argument("--strict", action="store_true", help="count warnings as findings")

    model(sub := command("check", "place each node on the first core that takes it"))
    sub.add_argument("--core", action="extend", nargs="+", required=True, metavar="NAME", help="cores, best first")
    sub.add_argument("--input", action="append", default=[], metavar="NAME=1,3,H,W", help="set an input's shape")
    sub.add_argument("--will-quantize", action="store_true", help="let float tensors fit quantised rows")
    sub.add_argument("--html", metavar="FILE", help="also write the report as one page for a browser")

    sub = command("probe", "write a core table by asking a provider of ONNX Runtime")
    sub.add_argument("--provider", required=True, metavar="NAME", help="such as QNNExecutionProvider")
    sub.add_argument("--provider-library", metavar="SO", help="the library of a provider that is a plugin")
    sub.add_argument("--option", action="append", default=[], metavar="KEY=VALUE", help="an option of the provider")
    sub.add_argument("--op", action="append", default=[], metavar="NAME", help="only this op")
    sub.add_argument("--opset", type=int, metavar="N", help="ask only at this opset, which is quicker")
    sub.add_argument("--timeout", type=float, default=60, metavar="SECONDS", help="for one model")
    sub.add_argument("--core", required=True, metavar="NAME", help="the name of the table's core")
    output(sub, "the .yaml file to write")

    sub = command("verify", "compare sheets and their bodies with real kernels")
    sub.add_argument("paths", nargs="*", metavar="PATH", help="a file or folder of sheets")
    sub.add_argument("--op", action="append", default=[], metavar="NAME", help="only this op, which may be built in")
    sub.add_argument(
        "--library", action="append", default=[], metavar="KERNELS.so", help="a custom-op library for ONNX Runtime"
    )
    sub.add_argument("--kernels", metavar="FILE.py", help="a file whose KERNELS maps ops to numpy functions")
    sub.add_argument("--torch", metavar="MODULE", help="a module or .py file that registers the ops in torch")
    sub.add_argument("--seed", type=int, default=0, help="for the generated cases")
    sub.add_argument("--cases", type=int, default=100, metavar="N", help="for each op")
    sub.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="for one case")

    model(sub := command("lower", "replace custom ops by their bodies"), dims=False)
    output(sub, "the model to write", force=False)
    sub.add_argument("--strict", action="store_true", help="count a custom op that stays as a finding")
    sub.add_argument("--inline-functions", action="store_true", help="flatten the model's own functions too")
    sub.add_argument("--only", action="append", default=[], metavar="NAME", help="lower only this domain or op")
    sub.add_argument("--keep", action="append", default=[], metavar="NAME", help="leave this domain or op alone")
    sub.add_argument("--opset", type=int, metavar="N", help="raise the model's opset first")

    model(sub := command("fold", "remove the shape arithmetic that inference can do ahead"))
    output(sub, "the model to write", force=False)
    sub.add_argument("--input", action="append", default=[], metavar="NAME=1,3,H,W", help="set an input's shape")

    sub = command("draft", "write starter sheets for a model's unknown ops, or for those of a torch module")
    source = sub.add_mutually_exclusive_group(required=True)
    source.add_argument("model", nargs="?", metavar="MODEL", help="an ONNX model")
    source.add_argument("--torch", metavar="MODULE", help="a module or .py file that registers ops in torch")
    sub.add_argument("--op", action="append", default=[], metavar="NAME", help="only this op")
    output(sub, "a folder or a .yaml file; without it the sheets are printed", required=False)

    sub = command("export", "write sheets in another format")
    sub.add_argument("paths", nargs="+", metavar="PATH", help="a file or folder of sheets")
    sub.add_argument("--to", required=True, choices=["snpe-udo", "qnn-xml", "cann-json", "cpp", "native", "markdown"])
    sub.add_argument("--name", metavar="NAME", help="of the libraries of `--to native` (default: opsheet_ops)")
    sub.add_argument("--core", metavar="NAME", help="the core to export")
    output(sub, "where to write")

    sub = command("import", "make sheets from SNPE, QNN or CANN op definitions", ops=False)
    sub.add_argument("files", nargs="+", metavar="FILE")
    sub.add_argument("--domain", metavar="NAME", help="the ops' ONNX domain")
    sub.add_argument("--core", metavar="NAME", help="for formats that state none")
    output(sub, "a folder or a .yaml file")

    sub = command("diff", "show what a change to sheets breaks")
    sub.add_argument("old", metavar="OLD", help="a file or folder of sheets, or one in git, such as main:ops")
    sub.add_argument("new", metavar="NEW", help="likewise")

    sub = command("lsp", "check sheets as they are typed: a language server for editors", formats=())
    sub.add_argument("--stdio", action="store_true", help="talk on stdin and stdout, as it always does")
    sub.set_defaults(format="text")

    sub = command("list", "list the ops and cores that are registered")
    sub.add_argument("--domain", metavar="NAME", help="only the ops of this domain")
    command("show", "show the sheet of one op").add_argument("op", metavar="OP", help="Name or domain:Name")
    command("schema", "print the JSON Schema of sheets", ops=False)
    return parser


def _refuse(parser: argparse.ArgumentParser, extra: list[str]) -> None:
    """Exits as argparse does on arguments that it doesn't know, with help."""
    help = "Each value needs its flag, such as --ops."
    if extra[0].startswith("-"):
        help = suggestion(extra[0], re.findall(r"--[\w-]+", parser.format_usage()))
    parser.error(f"unrecognized arguments: {render.safe(' '.join(extra))}\n{help}".removesuffix("\n"))


def _run(args: argparse.Namespace) -> int:
    """A command's module is imported only now, since most of them take a second to."""
    module = args.command
    if keyword.iskeyword(module):
        module += "_"
    try:
        return importlib.import_module(f"opsheet.commands.{module}").run(args)
    except OpsheetError as error:
        render.report(error.diagnostics, args.format)
        return 2


def main(arguments: Sequence[str] | None = None) -> int:
    return process.run(lambda: _main(arguments))


def _main(arguments: Sequence[str] | None) -> int:
    parser = _parser()
    args, extra = parser.parse_known_args(arguments)
    if extra:
        _refuse(getattr(args, "parser", parser), extra)
    if args.version:
        from importlib.metadata import version

        print("opsheet", version("opsheet"))
        return 0
    if not args.command:
        parser.print_help(sys.stderr)
        return 2
    outputs = [path for flag in ("output", "html") if (path := getattr(args, flag, None))]
    with ExitStack() as stack:
        if outputs:  # The other commands have nothing to clean up, and so stop at once.
            stack.enter_context(process.unwinding_on_signals())
        if STDOUT in map(descriptor, outputs):  # It then carries the result alone.
            stack.enter_context(redirect_stdout(sys.stderr))
        return _run(args)
