"""What applying a rule to a node gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from ..diagnostics import Diagnostic
from ..language.scope import Scope
from ..language.values import Value
from ..sheets.signature import Signature
from ..symbolic.facts import Facts


class Applied(NamedTuple):
    outputs: list[Value]
    warnings: list[Diagnostic]
    scope: Scope
    output_places: list[range]  # for each output of the sheet, its places among those of the node


class StandardRule(Protocol):
    """What a body needs of the rule of an op that it calls."""

    @property
    def signature(self) -> Signature: ...

    def apply(
        self, inputs: Sequence[Value | None], attributes: Mapping[str, object], outputs: Sequence[object], facts: Facts
    ) -> Applied: ...


FindStandard: TypeAlias = Callable[[str, int], StandardRule | None]  # by op and opset
