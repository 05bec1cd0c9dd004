"""Writes random programs, and the series of parameters that each is run with."""

import functools
import math
import random
from dataclasses import dataclass

from fuzz_expressions import LARGEST_OPERAND, MOST_ELEMENTS, ExpressionWriter
from fuzz_values import HALVES, Memory, Value, with_size


@functools.lru_cache(4096)
def compiled(size):
    return compile(str(size), "<size>", "eval")


@dataclass
class Program:
    """Statements over the names of `fuzz_runtime`, to be run once with each set of parameters."""

    lines: list[str]
    runs: list[dict]
    uses_random_numbers: bool = False
    late: bool = False  # Whether its handles are freed late.


class ProgramWriter(ExpressionWriter):
    def __init__(self, seed):
        super().__init__(seed)
        self.holds = 0

    def assignment(self):
        self.bind(self.expression(self.choose([0, 1, 1, 2, 3])))

    def target(self):
        """A variable that may be written, and a view of it."""
        free = [x for x in self.variables if x.writable and not x.memory.frozen]
        if not free:
            x = self.operand(0)
            copy = self.result(
                f"{x.text}.clone()", x.shape, x.dtype, x.memory.bound, [x], True, True
            )
            free = [self.bind(copy)]
        base = view = self.choose(free)
        for _ in range(self.choose([0, 1, 1, 2])):
            narrower = self.any_view(view)
            view = narrower if narrower.writable else view
        return base, view

    def write(self):
        base, target = self.target()
        memory, roll = target.memory, self.random.random()
        extra, shape, growth = [], target.shape, 1
        accumulates = target.dtype != "bool" and memory.bound <= LARGEST_OPERAND
        if roll < 0.15 and shape and accumulates and target.dtype not in HALVES:
            dim, size = self.dim(target), self.size()
            shape, growth = with_size(shape, dim, size), math.inf
            method = self.choose(["scatter_add_", "index_add_", "scatter_"])
            extra = [self.indices([size] if "index" in method else shape, target.shape[dim])]
            form = f"{{}}.{method}({dim}, {extra[0].text}, {{}}.clone())"
        elif roll < 0.25:
            extra = [self.mask(shape, 1)]
            form = f"{{}}.masked_fill_({extra[0].text}, {self.scalar(target.dtype)})"
        elif roll < 0.32:
            form = f"{{}}.fill_({self.scalar(target.dtype)})"
        elif roll < 0.6 or not accumulates:
            form = "update({}, 'copy_', {})"
        else:
            form = f"update({{}}, '{self.choose(['add_', 'add_', 'sub_', 'mul_'])}', {{}})"

        sources = []
        if form.count("{}") == 2:
            # Reading the storage that is being written is what the fuser can get wrong.
            source = self.bounded(base) if self.chance(0.4) else self.operand(2, shape)
            source = self.fitted(source, shape, whole=growth > 1)
            if self.chance(0.5):
                source = self.bounded(self.arithmetic(source, 1))
            sources = [self.converted(source, target.dtype)]
        if memory.frozen:
            return
        if memory.tracked or any(x.memory.tracked for x in sources):
            form = form.replace("mul_", "add_")
            memory.tracked = target.is_float and target.dtype not in HALVES
            for x in extra:
                x.memory.frozen = True
        self.lines.append(form.format(target.text, *(x.text for x in sources)))
        bound = max([3, *(x.memory.bound for x in sources)])
        memory.bound = memory.bound * bound if "mul_" in form else memory.bound + bound * growth
        memory.exact &= all(x.memory.exact for x in sources)

    def release(self):
        """Drops a variable; whether the program still holds its tensor is a parameter."""
        if len(self.variables) > 1:
            x = self.variables.pop(self.random.randrange(len(self.variables)))
            self.lines.append(f"if hold[{self.holds}]: kept.append({x.text})")
            self.lines.append(f"del {x.text}")
            self.holds += 1

    def read(self):
        self.lines.append(f"read({self.any_view(self.variable()).text})")

    def backward(self):
        tracked = [x for x in self.variables if x.memory.tracked and x.is_float]
        if not tracked:
            return
        outputs = ", ".join(x.text for x in tracked[-self.choose([1, 1, 2, 3]) :])
        self.lines.append(f"grads = gradients([{outputs}], leaves, {self.chance(0.15)})")
        for x in self.variables:
            if x.memory.tracked:
                self.lines.append(f"{x.text} = {x.text}.detach()")
        for x in self.variables:
            x.memory.tracked = x.memory.frozen = False
        for place, leaf in enumerate(self.leaves):
            memory = Memory(math.inf, exact=False)
            self.bind(Value(f"grads[{place}]", leaf.shape, leaf.dtype, memory, writable=False))
        self.lines.append("grads, leaves = [], []")
        self.leaves = []

    def sizes(self, draw):
        """Mostly small and often equal; now and then 0, 1, or long enough to be split up."""
        used = self.nonempty_sizes.union(*self.shapes)
        while True:
            sizes = {name: draw.choice([1, 2, 2, 3, 3, 4, 4, 5, 7, 8]) for name in "abc"}
            if draw.random() < 0.2:
                large = draw.choice([0, 16, 17, 33, 64, 65, 130, 257, 1030, 4100])
                sizes[draw.choice(self.symbols)] = large
            known = {size: eval(compiled(size), {}, sizes) for size in used}
            most = max(math.prod(known[size] for size in shape) for shape in self.shapes)
            small = most <= MOST_ELEMENTS or max(sizes.values()) <= 4
            if small and all(known[size] for size in self.nonempty_sizes):
                return sizes
            if draw.random() < 0.01:
                return None

    def runs(self):
        """Parameters that change a few at a time, so that cached plans are tried on each."""
        draw = random.Random(self.random.random())
        makers = {
            "sizes": lambda: self.sizes(draw),
            "o": lambda: [draw.randint(0, most) for most in self.offset_limits],
            "s": lambda: [draw.randint(-3, 3) for _ in range(self.scalars)],
            "hold": lambda: [int(draw.random() < 0.25) for _ in range(self.holds)],
        }
        runs, current = [], {}
        for changed in (makers, ["o", "s"], ["sizes", "s"], ["hold"], ["sizes", "o"]):
            current = current | {name: makers[name]() for name in changed}
            if current["sizes"]:
                runs.append({**current["sizes"], **{k: current[k] for k in ("o", "s", "hold")}})
        return runs

    def program(self):
        steps = [self.assignment] * 6 + [self.write] * self.choose([0, 2, 5, 10])
        steps += [self.release] * self.choose([1, 3, 5]) + [self.read] * self.choose([0, 0, 1])
        self.assignment()
        for _ in range(self.choose([2, 4, 6, 9, 14, 20])):
            (self.backward if self.chance(0.04) else self.choose(steps))()
        self.backward()
        for _ in range(len(self.variables) - self.choose([1, 2, 3])):
            self.release()
        self.random.shuffle(self.variables)
        self.lines += [f"read({x.text})" for x in self.variables]
        return Program(self.lines, self.runs(), self.uses_random_numbers)


def program(seed):
    """The program of a seed. One for which no sizes can be found is written afresh."""
    attempt = 0
    while not (written := ProgramWriter(f"{seed}/{attempt}").program()).runs:
        attempt += 1
    return written
