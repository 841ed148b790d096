"""Symbolic sizes, conditions on them, and the prover that decides those.

A model's inputs may have sizes with names, such as `H`. Inference computes with these, and must answer questions such
as "is this size at least 1?" without knowing the number. Each module builds on those before it:

    dims        a size: an int, or a polynomial over names and `// % min max`
    conditions  a statement about sizes that is not decided yet, such as `H >= 3`
    samples     a size at a few fixed choices of the names, which can spare the search for a proof
    layers      tables that a branch adds to, without a copy
    bounds      the known range of each size, and proofs that a size is not negative
    runs        exact answers about one name, for all of its values at once
    stretches   such values as a range and residues
    short_dims  a shorter spelling for a size
    solver      `Logic`: comparisons, `and`, `or` and `not`, under all that has been learnt
    facts       `Facts`: a `Logic` that also records what one inference has come to rely on
    short_facts those facts as a person would state them
    piecewise   one formula for a size that depends on a condition

What always holds:

- A name stands for an integer from 0 to `dims.MAX_SIZE`. Only a `dims.DataValue` may be any int64.
- A question has four answers: `True`, `False`, an open condition that says when it is true, or `UNKNOWN`, where that
  condition is too long to keep. Test an answer with `is True` or `is False`, since the other two are truthy.
- `True` and `False` are proved. The prover is not complete: an open condition may be one that always holds.
- `==` on sizes compares their spelling. Sizes that are spelt alike are equal, but for the reverse ask `Logic.equal`.
- Sizes and conditions never change, and mean the same in any `Logic`. An answer rests on what its `Logic` had learnt.
- Each search has a fixed budget of steps, so that the time is bounded and the answers do not depend on the machine.

For example, a window of 3 that moves in steps of 2 over `H` elements:

    >>> from opsheet.registry.symbolic import dims
    >>> from opsheet.registry.symbolic.facts import Facts
    >>> facts, height = Facts(), dims.symbol("H")
    >>> windows = dims.add(facts.floor_divide(dims.subtract(height, 3), 2), 1)
    >>> dims.text(windows)
    '(H - 1)//2'

Whether there is a window depends on `H`, so the answer is open. To require it makes it a constraint:

    >>> has_window = facts.at_most(1, windows)
    >>> print(has_window)
    H >= 3
    >>> facts.require(has_window)
    True

Later questions are answered in the light of it:

    >>> facts.maximum(windows, 1) == windows
    True
    >>> facts.equal(height, 2)
    False
    >>> [str(constraint) for constraint in facts.constraints]
    ['H >= 3']
"""
