"""Sheets for the ops that a module registers in torch.

A schema gives an op's arguments, but no ranks, dtypes or sizes. Those are found by experiment:

1. `explore` searches for calls that the op takes, and for calls next to them that it refuses. A call counts as taken
   if the fake kernel and the CPU kernel both run it, and agree.
2. Some of those calls are traced: the fake kernel runs on symbolic sizes. That gives a formula for each output dim,
   and the guards, which are the comparisons that it made on the way. Calls that break each guard are tried too.
3. `conditions` picks a few conditions that tell the taken calls from the refused ones.
4. `shapes` keeps a formula only if it fits every call that those conditions allow. Otherwise the dim is unknown.
5. `document` writes the sheet, with `patterns` naming the axes. `draft` then tries new calls that the sheet accepts,
   and starts again at 3 if one is a surprise.

Until the last step a formula speaks of `terms` such as `x.shape[-1]`, which mean the same at any rank. Only `worker`,
`schemas` and `kernels` import torch. They run in a process of their own, since a kernel may crash on a wrong call.
"""
