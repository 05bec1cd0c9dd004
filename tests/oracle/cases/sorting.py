"""Sorting, order statistics, searching and distinct values."""

CASES = """
gg(3, 4).sort(), g(3, 4).sort(0, descending=True)
t([2.0, nan, -0.0, 0.0, -inf, 2.0]).sort(stable=True)
t([2.0, nan, 1.0, 2.0]).sort(descending=True, stable=True)
i(2, 6, high=3).argsort(stable=True), b(5).sort(stable=True), f(4, dtype=torch.float16).sort()
t([2**63 + 1, 5, 2**64 - 1], torch.uint64).sort()
g().sort(), f(0, 2).sort(), f(3, 2).msort()
g(2, 5).topk(3), g(5, 2).topk(2, 0, largest=False), g(2, 4).topk(1), f(3).topk(0)
f(3, 211).topk(4), f(150, 2).topk(3, 0), torch.arange(101, device=device).topk(2)
x = f(200); x[17] = nan; x[18] = inf; x.topk(3), i(300, high=90).topk(5).values
g(2, 5).kthvalue(2), g(3, 2).kthvalue(3, 0, keepdim=True)
g(2, 4).median(1), g(3, 3).median(), i(5).median(), f(0).median()
x = t([[1.0, nan, 3.0, 2.0], [4.0, 5.0, 7.0, 6.0]]); x.median(1), x.nanmedian(1), x.nanmedian()
t([[3.0, 1.0, 3.0, 1.0, 2.0], [4.0, 4.0, 0.0, 4.0, 0.0]], grad=1).mode(), i(5, 2, high=2).mode(0)
g(3, 5).quantile(0.3, 1), g(3, 5).quantile(t([0.0, 0.45, 1.0]), 0, keepdim=True)
[f(6).quantile(0.3, interpolation=how) for how in ("lower", "higher", "midpoint", "nearest")]
x = t([1.0, nan, 3.0, 2.0]); x.quantile(0.5), x.nanquantile(0.5)
torch.searchsorted(t([1, 3, 3, 7]), t([[0, 3], [7, 9]])), torch.searchsorted(t([1.0, 3.0]), 2)
torch.searchsorted(f(2, 5).sort().values, f(2, 3), side="right", out_int32=True)
x = f(5); torch.searchsorted(x, t([nan, 0.0]), sorter=x.argsort())
torch.bucketize(t([0.5, 1.0, 9.0]), t([1, 2]), right=True), torch.searchsorted(f(0), f(2))
torch.isin(i(2, 3), i(4)), torch.isin(t([1.0, nan, 2.0]), t([nan, 1.0, nan]), invert=True)
i(2, 5, high=4).unique(), i(2, 5, high=4).unique(return_inverse=True, return_counts=True)
torch.unique(i(5, 2, high=2), dim=0, return_inverse=True, return_counts=True)
torch.unique(f(0), return_counts=True), torch.unique(t(2.0), return_inverse=True)
t([1, 1, 2, 1, 1, 1]).unique_consecutive(return_inverse=True, return_counts=True)
i(8, high=4).bincount(), i(3, high=2).bincount(f(3), minlength=4), i(0).bincount(minlength=2)
"""

ERRORS = """
f(3).sort(1)
f(2, dtype=torch.complex64).sort()
f(3).topk(4)
f(3).kthvalue(0)
f(3).quantile(1.5)
torch.searchsorted(f(2, 3), f(3, 3))
t([-1, 2]).bincount()
i(2, 2).bincount()
"""
