"""Writes random tensor expressions whose sizes, offsets and scalars are parameters."""

import math
import random

from fuzz_values import (
    DTYPES,
    HALVES,
    ONE,
    Memory,
    Size,
    Value,
    category,
    holds,
    promoted,
    shape_text,
    spelled,
    with_size,
)

# Operands are kept under this, so products fit float16 and sums stay exact in float32.
LARGEST_OPERAND = 255
MOST_ELEMENTS = 20_000
MOST_DIMS = 4


class ExpressionWriter:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.choose = self.random.choice
        self.variables = []
        self.leaves = []
        self.lines = []
        self.names = 0
        self.offset_limits = []
        self.scalars = 0
        self.shapes = set()
        self.nonempty_sizes = set()
        self.uses_random_numbers = False
        # Programs differ in temperament, so that each kind of interaction is dense in some.
        self.symbols = self.choose(["a", "ab", "ab", "abc"])
        self.dtypes = self.choose([["single"], ["single"] * 4 + ["int64"], [*DTYPES, "single"]])
        self.differentiates = self.chance(0.4)
        self.makers = [self.arithmetic] * 5 + [self.unary] * 2 + [self.any_view] * 2
        rarer = [self.reduction, self.normalized, self.selection, self.cast, self.joined]
        rarer += [self.moved, self.gathered, self.product, self.scanned, self.reshaped]
        for maker in rarer:
            self.makers += [maker] * self.choose([0, 0, 1, 3])

    def chance(self, probability):
        return self.random.random() < probability

    def offset(self, most):
        self.offset_limits.append(most)
        return f"o[{len(self.offset_limits) - 1}]"

    def scalar(self, dtype):
        """A whole number in -3..3 that leaves `dtype` as it is."""
        self.scalars += 1
        text = f"s[{self.scalars - 1}]"
        return {"bool": f"({text} > 0)", "uint8": f"abs({text})"}.get(dtype, text)

    def bind(self, value):
        """Assign the expression to a new variable."""
        self.names += 1
        self.lines.append(f"v{self.names} = {value.text}")
        self.variables.append(value.named(f"v{self.names}"))
        return self.variables[-1]

    def result(self, text, shape, dtype, bound, operands, exact=True, linear=False):
        """A new tensor. Unless it is linear, backward may need it and its operands."""
        tracked = category(dtype) == 2 and any(x.memory.tracked for x in operands)
        for x in operands:
            x.memory.frozen |= tracked and not (linear and x.is_float)
        exact = exact and all(x.memory.exact for x in operands)
        bound = {"bool": 1, "uint8": 255}.get(dtype, bound)
        self.shapes.add(tuple(shape))
        return Value(
            text, tuple(shape), dtype, Memory(bound, exact, tracked, tracked and not linear)
        )

    def size(self):
        if self.chance(0.1):
            return Size("", self.choose([1, 2, 3, 4]))
        return Size(self.choose(self.symbols), self.choose([0, 0, 1, 2]))

    def dim(self, x):
        return self.random.randrange(len(x.shape))

    def source(self, shape=None, dtype=None):
        """An upload, a leaf or a factory's result."""
        if shape is None:
            shape = [self.size() for _ in range(self.choose([1, 1, 2, 2, 2, 3]))]
        dtype = dtype or self.choose(self.dtypes)
        sizes, options = shape_text(shape), f"dtype={spelled(dtype)}, device=device"
        text = f"data({self.random.randrange(100)}, {sizes}, {spelled(dtype)})"
        roll = self.random.random()
        if self.differentiates and dtype in ("single", "float64") and roll > 0.5:
            leaf = self.bind(self.result(text + ".requires_grad_()", shape, dtype, 4, []))
            leaf.memory.tracked = leaf.memory.frozen = True
            self.lines.append(f"leaves.append({leaf.text})")
            self.leaves.append(leaf)
            return leaf
        if roll < 0.1:
            text = f"torch.full({sizes}, {self.scalar(dtype)}, {options})"
        elif roll < 0.2:
            ramp = f"torch.arange(math.prod({sizes}), device=device)"
            text = f"({ramp} % 5).to({spelled(dtype)}).view({sizes})"
        elif roll < 0.22 and dtype != "bool":
            text = f"torch.randint(0, 5, {sizes}, {options})"
            self.uses_random_numbers = True
        return self.result(text, shape, dtype, 4, [])

    def variable(self):
        if not self.variables or self.chance(0.06):
            return self.bind(self.source())
        return self.choose(self.variables[-3:] if self.chance(0.5) else self.variables)

    def bounded(self, x, largest=LARGEST_OPERAND):
        if x.memory.bound <= largest or x.dtype == "bool":
            return x
        text = f"{x.text}.fmod(7)" if x.memory.exact else f"{x.text}.tanh()"
        return self.result(text, x.shape, x.dtype, 7, [x])

    def variable_near(self, shape):
        """A variable with windows along most of `shape`, so that few operands end up as numbers."""

        def matches(x):
            return sum(any(holds(mine, size) for mine in x.shape) for size in shape)

        best = max((self.variable() for _ in range(3)), key=matches)
        if matches(best) < len(shape) and self.chance(0.3):
            roomy = [Size(size.symbol, size.margin + self.choose([0, 0, 1])) for size in shape]
            return self.bind(self.source(roomy))
        return best

    def operand(self, depth, near=()):
        if depth > 0 and self.chance(0.55):
            return self.bounded(self.expression(depth - 1, near))
        return self.bounded(self.variable_near(near) if near else self.variable())

    def expression(self, depth, near=()):
        return self.choose(self.makers)(self.operand(depth, near), depth)

    def converted(self, x, dtype):
        if x.dtype == dtype:
            return x
        if dtype in HALVES or category(dtype) < 2:
            x = self.exact(x)
            x = x.view(".detach()", x.shape, False) if x.memory.tracked else x
            if dtype == "uint8" and x.is_float:
                x = self.converted(x, "int32")
        text = f"{x.text}.to({spelled(dtype)})"
        y = self.result(text, x.shape, dtype, x.memory.bound, [x] * x.memory.tracked, linear=True)
        y.memory.exact = x.memory.exact
        y.memory.tracked &= dtype not in HALVES
        # Widening the program turns a cast between float32 and float64 into an alias.
        y.writable = {x.dtype, dtype} != {"single", "float64"}
        if not y.writable:
            y = self.result(f"{y.text}.clone()", y.shape, dtype, y.memory.bound, [y], linear=True)
        return y

    def exact(self, x):
        """`x`, or a stand-in if rounding could decide a comparison of it."""
        return x if x.memory.exact else self.source(x.shape, x.dtype)

    def numeric(self, x):
        return self.converted(x, "int32") if x.dtype == "bool" else x

    def precise(self, x):
        return x if x.dtype in ("single", "float64") else self.converted(x, "single")

    def ranked(self, x):
        return x if x.shape else x.view("[None]", [ONE])

    def window(self, x, dim, size):
        if x.shape[dim] == size:
            return x
        start = self.offset(x.shape[dim].margin - size.margin)
        return x.view(f".narrow({dim}, {start}, {size})", with_size(x.shape, dim, size))

    def picked(self, x, dim):
        self.nonempty_sizes.add(x.shape[dim])
        call = f".select({dim}, {self.offset(5)} % {x.shape[dim]})"
        return x.view(call, with_size(x.shape, dim))

    def fitted(self, x, shape, whole=False):
        """A view of `x` that broadcasts to `shape`, or with `whole` has that very shape."""
        spare, places = list(range(len(x.shape))), {}
        if self.chance(0.25):
            self.random.shuffle(spare)
        for place, size in enumerate(shape):
            for dim in spare:
                if holds(x.shape[dim], size):
                    x, places[dim] = self.window(x, dim, size), place
                    spare.remove(dim)
                    break
        for dim in sorted(spare, reverse=True):
            x = self.picked(x, dim)
        targets = [places[dim] for dim in sorted(places)]
        order = sorted(range(len(targets)), key=targets.__getitem__)
        if order != sorted(order):
            x = x.view(f".permute({order})", [x.shape[dim] for dim in order])
        if targets and len(targets) < len(shape):
            index = ", ".join(":" if place in targets else "None" for place in range(len(shape)))
            x = x.view(f"[{index}]", [s if p in targets else ONE for p, s in enumerate(shape)])
        if whole and x.shape != tuple(shape):
            self.shapes.add(tuple(shape))
            x = x.view(f".expand({shape_text(shape)})", shape, writable=False)
        return x

    def partner(self, shape, depth, dtype=None, whole=False):
        x = self.fitted(self.operand(depth, shape), shape, whole)
        return self.converted(x, dtype) if dtype else x

    def indices(self, shape, size):
        self.nonempty_sizes.add(size)
        if self.chance(0.7):
            text = f"indices({self.random.randrange(100)}, {shape_text(shape)}, {size})"
        else:
            text = f"({self.partner(shape, 0, 'int64', whole=True).text} % {size})"
        return self.result(text, shape, "int64", MOST_ELEMENTS, [])

    def any_view(self, x, _depth=0):
        x = self.ranked(x)
        dim, other, shape = self.dim(x), self.dim(x), list(x.shape)
        size, roll = shape[dim], self.random.random()
        if roll < 0.5 and size.margin > (0 if size.symbol else 1):
            least = 0 if size.symbol else 1
            return self.window(x, dim, Size(size.symbol, self.random.randrange(least, size.margin)))
        if roll < 0.6 and dim != other:
            if size == shape[other] and self.chance(0.3):
                rest = [s for d, s in enumerate(shape) if d not in (dim, other)]
                return x.view(f".diagonal(0, {dim}, {other})", [*rest, size])
            shape[dim], shape[other] = shape[other], size
            return x.view(f".transpose({dim}, {other})", shape)
        if roll < 0.7:
            half, start = Size(f"({size}//2)"), self.offset(1)
            call = f"[{':, ' * dim}{start}:{start} + 2*{half}:2]"
            return x.view(call, with_size(shape, dim, half))
        if roll < 0.75 and len(shape) < MOST_DIMS:
            shape.insert(dim, self.size())
            self.shapes.add(tuple(shape))
            return x.view(f".unsqueeze({dim}).expand({shape_text(shape)})", shape, writable=False)
        if roll < 0.8 and size.margin > (0 if size.symbol else 1) and len(shape) < MOST_DIMS:
            self.nonempty_sizes.add(Size(size.symbol, size.margin - 1))
            shape[dim] = Size(size.symbol, size.margin - 1)
            return x.view(f".unfold({dim}, 2, 1)", [*shape, Size("", 2)], writable=False)
        return self.picked(x, dim) if roll < 0.9 else x

    def reshaped(self, x, depth):
        """Works on merged dimensions, and splits them again."""
        if len(x.shape) < 2:
            return self.result(f"{x.text}.clone()", x.shape, x.dtype, x.memory.bound, [x])
        dim = self.random.randrange(len(x.shape) - 1)
        merged = Size(f"({x.shape[dim]}*{x.shape[dim + 1]})")
        shape = (*x.shape[:dim], merged, *x.shape[dim + 2 :])
        # Whether this aliases depends on the sizes, so it is never written.
        flat = x.view(f".reshape({shape_text(shape)})", shape, writable=False)
        y = self.arithmetic(flat, depth)
        back = y.view(f".reshape({shape_text(x.shape)})", x.shape, writable=False)
        return back if self.chance(0.7) else y

    def unary(self, x, _depth):
        x, bound = self.numeric(x), x.memory.bound
        if self.chance(0.25):
            x = self.precise(x)
            form = self.choose(["{}.tanh()", "{}.sigmoid()", "{}.sin()", "({} / 300).exp()"])
            return self.result(form.format(x.text), x.shape, x.dtype, 3, [x], exact=False)
        forms = ["(-{})", "{}.clone()", f"({{}} + {self.scalar(x.dtype)})"]
        forms.append(f"({{}} * {self.scalar(x.dtype)})")
        linear = not (x.memory.exact and self.chance(0.3))
        form = self.choose(forms if linear else ["{}.abs()", "{}.relu()", "({} % 3)"])
        return self.result(form.format(x.text), x.shape, x.dtype, 3 * bound + 3, [x], linear=linear)

    def arithmetic(self, x, depth):
        x = self.numeric(x)
        y = self.numeric(self.partner(x.shape, depth))
        delicate = any(v.memory.tracked or not v.memory.exact for v in (x, y))
        if delicate and (promoted(x, y) in HALVES or x.dtype in HALVES or y.dtype in HALVES):
            x, y = self.precise(x), self.precise(y)
        shape, (x, y) = x.shape, (x, y) if self.chance(0.6) else (y, x)
        form = self.choose(["({} + {})", "({} + {})", "({} - {})", "({} * {})", "({} * {})"])
        if x.memory.exact and y.memory.exact and self.chance(0.1):
            form = self.choose(["torch.maximum({}, {})", "torch.minimum({}, {})"])
        linear = form[4] in "+-"
        bound = (x.memory.bound + 1) * (y.memory.bound + 1)
        bound = x.memory.bound + y.memory.bound if linear else bound
        text = form.format(x.text, y.text)
        return self.result(text, shape, promoted(x, y), bound, [x, y], linear=linear)

    def mask(self, shape, depth):
        x = self.exact(self.partner(shape, depth))
        text = f"({x.text} {self.choose(['>', '<=', '!='])} {self.scalar(x.dtype)})"
        return self.result(text, x.shape, "bool", 1, [])

    def selection(self, x, depth):
        mask, y = self.mask(x.shape, depth), self.partner(x.shape, depth, x.dtype)
        text = f"torch.where({mask.text}, {x.text}, {y.text})"
        bound = max(x.memory.bound, y.memory.bound)
        return self.result(text, x.shape, x.dtype, bound, [mask, x, y], linear=True)

    def cast(self, x, _depth):
        return self.converted(x, self.choose(self.dtypes if self.chance(0.7) else DTYPES))

    def reduction(self, x, _depth, dims=None, keep=None):
        x = self.ranked(x)
        dims = dims or sorted({self.dim(x) for _ in range(self.choose([1, 1, 2, 3]))})
        keep = self.chance(0.5) if keep is None else keep
        kinds = ["sum", "sum", "sum", "mean", "amax", "amin", "argmax", "any"]
        kind = self.choose(kinds if x.memory.exact else kinds[:4])
        if kind == "mean" or (kind == "sum" and x.dtype in HALVES):
            x = self.precise(x)
        if kind == "argmax":
            x, dims = self.numeric(x), dims[:1]
        if kind not in ("sum", "any"):
            self.nonempty_sizes.update(x.shape[dim] for dim in dims)
        shape = [ONE if d in dims else s for d, s in enumerate(x.shape) if keep or d not in dims]
        dtype = {
            "sum": x.dtype if x.is_float else "int64",
            "argmax": "int64",
            "any": "uint8" if x.dtype == "uint8" else "bool",
        }.get(kind, x.dtype)
        text = f"{x.text}.{kind}({dims[0] if len(dims) == 1 else dims}, keepdim={keep})"
        bound = math.inf if kind in ("sum", "argmax") else x.memory.bound
        linear = kind in ("sum", "mean")
        return self.result(text, shape, dtype, bound, [x], kind != "mean", linear)

    def normalized(self, x, depth):
        """Reduces and broadcasts back, along the same dimension or, less often, across it."""
        x = self.bind(self.numeric(self.ranked(x)))
        dim = len(x.shape) - 1 if self.chance(0.6) else self.dim(x)
        if self.chance(0.2):
            x = self.precise(x)
            text = f"{x.text}.{self.choose(['softmax', 'log_softmax'])}({dim})"
            return self.result(text, x.shape, x.dtype, 600, [x], exact=False)
        folded = self.arithmetic(x, depth) if self.chance(0.3) else x
        row = self.bounded(self.reduction(self.bounded(folded), 0, [dim], keep=True))
        row = self.bind(row) if self.chance(0.4) else row
        row = self.fitted(row, x.shape) if self.chance(0.2) else row
        x, row = (self.precise(x), self.precise(row)) if x.is_float or row.is_float else (x, row)
        row = self.numeric(row)
        bound = x.memory.bound + row.memory.bound
        text = f"({x.text} - {row.text})"
        return self.result(text, x.shape, promoted(x, row), bound, [x, row], linear=True)

    def joined(self, x, depth):
        x = self.ranked(x)
        dim, count = self.dim(x), self.choose([2, 2, 3])
        parts = [x, *(self.partner(x.shape, depth, x.dtype, whole=True) for _ in range(count - 1))]
        name, shape = "cat", with_size(x.shape, dim, Size(f"({count}*{x.shape[dim]})"))
        if len(x.shape) < MOST_DIMS and self.chance(0.4):
            name, shape = "stack", with_size(x.shape, dim, Size("", count), x.shape[dim])
        text = f"torch.{name}([{', '.join(part.text for part in parts)}], {dim})"
        bound = max(part.memory.bound for part in parts)
        y = self.result(text, shape, x.dtype, bound, parts, linear=True)
        if name == "cat" and self.chance(0.5):
            start = f"{self.offset(4)} * {x.shape[dim]} // 4"
            return y.view(f".narrow({dim}, {start}, {x.shape[dim]})", x.shape)
        return y

    def moved(self, x, _depth):
        x = self.ranked(x)
        dim, shape, roll = self.dim(x), x.shape, self.random.random()
        text = f"{x.text}.flip({dim})"
        if roll < 0.3:
            text = f"{x.text}.roll({self.scalar('int64')}, {dim})"
        elif roll < 0.6:
            before = self.offset(2)
            text = f"torch.constant_pad_nd({x.text}, [{before}, 2 - {before}], 1)"
            shape = (*shape[:-1], Size(shape[-1].symbol, shape[-1].margin + 2))
        return self.result(text, shape, x.dtype, x.memory.bound + 1, [x], linear=True)

    def gathered(self, x, _depth):
        x = self.ranked(x)
        dim, size = self.dim(x), self.size()
        shape = with_size(x.shape, dim, size)
        forms = ["{}.gather({dim}, {})", "{}.index_select({dim}, {})", "{}[{skip}{}]"]
        form = self.choose(forms)
        index = self.indices(shape if "gather" in form else [size], x.shape[dim])
        text = form.format(x.text, index.text, dim=dim, skip=":, " * dim)
        return self.result(text, shape, x.dtype, x.memory.bound, [x, index])

    def product(self, x, depth):
        x = self.bounded(self.precise(self.ranked(x)), 25)
        shape = (x.shape[-1], self.size())
        y = self.bounded(self.partner(shape, depth, x.dtype, whole=True), 25)
        text = f"({x.text} @ {y.text})"
        return self.result(text, (*x.shape[:-1], shape[1]), x.dtype, math.inf, [x, y])

    def scanned(self, x, _depth):
        x = self.ranked(x if x.dtype not in HALVES else self.precise(x))
        if x.memory.exact and self.chance(0.4):
            text = f"{x.text}.sort(dim={self.dim(x)}, stable=True).values"
            return self.result(text, x.shape, x.dtype, x.memory.bound, [x])
        dtype = x.dtype if x.is_float else "int64"
        return self.result(f"{x.text}.cumsum({self.dim(x)})", x.shape, dtype, math.inf, [x])
