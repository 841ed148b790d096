"""Times `opsheet lsp` from a client, on a file of 200 lines that changes before every question."""

from __future__ import annotations

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests" / "helpers"))
from editors import Editor  # noqa: E402

ROUNDS, LINES = 40, 200


def sheets(count: int, name: str) -> list[str]:
    """Copies of the README's sheet, which has a condition, a body and an example."""
    text = (ROOT / "examples" / "ops" / "pixel_unshuffle.yaml").read_text(encoding="utf-8")
    return [text.replace("op: PixelUnshuffle", f"op: {name}{index}") for index in range(count)]


def many_sheets() -> str:
    return "---\n".join(sheets(LINES // sheets(1, "")[0].count("\n"), "Typed"))


def one_sheet(with_body: bool = False) -> str:
    """It is long because of its examples."""
    (text,) = sheets(1, "Typed")
    if not with_body:
        text = text[: text.index("body:")] + text[text.index("examples:") :]
    for size in range(2, LINES):
        if text.count("\n") >= LINES:
            break
        text += f"  - inputs:\n      x: float32[N, {size}, 2 * H, 2 * W]\n    attributes:\n      factor: 2\n"
        text += f"    outputs:\n      y: float32[N, {4 * size}, H, W]\n"
    return text


def measure(editor: Editor, uri: str, text: str) -> None:
    def typed(round: int) -> str:
        return text.replace("C * factor", f"C * 1 ** {round} * fac‸tor", 1)

    questions: dict[str, Callable[[str], object]] = {
        "diagnostics": lambda marked: not editor.check(uri, marked.replace("‸", "")),
        "completion": lambda marked: "factor" in editor.complete(uri, marked),
        "hover": lambda marked: "factor = " in editor.hover(uri, marked),
        "definition": lambda marked: editor.definition(uri, marked),
    }
    for number, (name, ask) in enumerate(questions.items()):
        times = []
        for round in range(ROUNDS):
            start = time.perf_counter()
            assert ask(typed(number * ROUNDS + round)), name
            times.append(1000 * (time.perf_counter() - start))
            if name != "diagnostics":
                editor.diagnostics(uri)
        print(f"  {name:12} median {statistics.median(times):4.0f} ms, worst {max(times):4.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", type=int, default=500, help="the number of other sheets in the workspace")
    with tempfile.TemporaryDirectory() as folder:
        for index, text in enumerate(sheets(parser.parse_args().others, "Other")):
            Path(folder, f"{index}.yaml").write_text(text, encoding="utf-8")
        start, uri = time.perf_counter(), Path(folder, "typed.yaml").as_uri()
        editor = Editor(Path(folder))
        editor.check(uri, one_sheet())
        print(f"From the start to the first diagnostics: {time.perf_counter() - start:.1f} s")
        texts = {"Sheets with bodies": many_sheets(), "One sheet": one_sheet(), "One with a body": one_sheet(True)}
        for title, text in texts.items():
            print(f"{title}: {len(text.splitlines())} lines, {text.count('- inputs')} examples")
            editor.check(uri, text)
            measure(editor, uri, text)
        editor.stop()


if __name__ == "__main__":
    main()
