"""Users' text as C++ literals, comments and identifiers. What comes out is printable ASCII."""

from __future__ import annotations

import hashlib
import itertools
import re
import textwrap
from collections.abc import Container, Iterator

# Keywords, and macros that compilers or the standard headers define.
RESERVED = frozenset(
    """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl
    concept const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype default defined
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while
    xor xor_eq assert errno linux unix i386 stdin stdout stderr NULL EOF NAN INFINITY""".split()  # noqa: SIM905
)
# What printed functions call, which a local variable must not hide, and macros in lower case that some systems have.
_NOT_FOR_LOCALS = frozenset(
    """Input Int Items Let Name Names Node Output Value abs all any as_count assume bits both broadcast cast ceil chain
    common dims distinct does_not_hold each einsum either element enumerate floor floordiv formula fresh gather given
    greatest is_in is_unknown known least len list lookup node none only output_count pairs perhaps positions power prod
    promote put range real reversed round slice slice_len sorted star std sum to_int truth unknown unpack when
    width zip complex far interface math_errhandling near small I IN""".split()  # noqa: SIM905
)
_WIDTH = 120
STRING = r'"(?:\\.|[^"\\])*"'
_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\", ord("\n"): "\\n"}


def string(text: str) -> str:
    """Octal escapes end after three digits, where hex ones would swallow the next letter."""
    data = text.encode(errors="surrogatepass")
    body = "".join(_ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in data)
    quoted = '"' + re.sub(r"(?<=\?)\?", r"\\?", body) + '"'  # no trigraph
    return f"std::string_view({quoted}, {len(data)})" if 0 in data else quoted


def comment(text: str, indent: str = "") -> list[str]:
    """No line ends in a backslash or holds a trigraph, either of which would join the next line to it."""
    plain = re.sub(r"[^ -~]", lambda match: ascii(match[0])[1:-1], " ".join(text.split()))
    lines = textwrap.wrap(re.sub(r"\?(?=\?)", "? ", plain), 116 - len(indent), break_on_hyphens=False)
    return [f"{indent}// {line}" + "." * line.endswith("\\") for line in lines]


def word(text: str) -> str:
    """The letters and digits of a name, with one underscore for each run of anything else."""
    plain = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:80]
    return plain if plain[:1].isalpha() else f"x{plain}"


def identifier(text: str, taken: Container[str] = ()) -> str:
    name = word(text)
    if name in RESERVED:
        name += "_"
    return f"{word(text)}_{digest(text)}" if name in taken else name


def local_name(text: str, taken: Container[str]) -> str:
    """As in the sheet, where C++ allows that. A name such as `EDOM` or `M_E` may be a macro."""
    name = word(text)
    if name in RESERVED or name in _NOT_FOR_LOCALS or re.match(r"[A-Z][A-Z_].", name):
        name += "_"
    options = (f"{name}{number or ''}" for number in itertools.count())
    return next(option for option in options if option not in taken)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]


def guarded(key: str, lines: list[str], macros: tuple[str, ...] = ()) -> list[str]:
    """Lines that are compiled once however many headers hold them, and not at all if one of `macros` is defined."""
    tests = " && ".join(f"!defined({name})" for name in (f"OPSHEET_{key}", *macros))
    return [f"#if {tests}", f"#define OPSHEET_{key}", *(part for line in lines for part in wrapped(line)), "#endif"]


def wrapped(line: str) -> Iterator[str]:
    """A long line of code as several, broken between the outermost arguments that allow it."""
    margin = len(line) - len(line.lstrip())
    breaks, depth = [], 0  # where a line may start, and inside how many brackets
    for token in re.finditer(rf"{STRING}|//.*|, |\|\| |; (?!}})|{{ |[][(){{}}]", line):
        depth += (token[0][0] in "([{") - (token[0][0] in ")]}")
        if token[0] in (", ", "|| ", "; ", "{ "):
            breaks.append((token.end(), depth))
    start, indent = margin, margin
    while indent + len(line) - start > _WIDTH and (later := [each for each in breaks if each[0] > start]):
        near = [each for each in later if indent + each[0] - start <= _WIDTH] or later[:1]
        end, depth = min(near, key=lambda each: (each[1], -each[0]))
        yield " " * indent + line[start:end].rstrip()
        start, indent = end, margin + 2 + 2 * min(depth, 20)
    yield " " * indent + line[start:]
