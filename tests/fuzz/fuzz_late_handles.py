"""Makes a Python program hold its intermediates, as JavaScript does until its collector runs."""

import ast
import contextlib
import importlib
import random

PROLOGUE = "import fuzz_late_handles; linger = fuzz_late_handles.Collector(read)\n"


class _Lingering(ast.NodeTransformer):
    def visit(self, node):
        node = self.generic_visit(node)
        is_value = isinstance(node, ast.Call | ast.BinOp | ast.UnaryOp | ast.Compare) or (
            isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)
        )
        return ast.Call(ast.Name("linger", ast.Load()), [node], []) if is_value else node


def lingering(source):
    """`source`, with each computed value passed through a function named `linger`."""
    return ast.unparse(_Lingering().visit(ast.parse(source)))


def rewrite(source):
    """A random program that holds its intermediates, and reads those that are left at its end."""
    return f"{PROLOGUE}{lingering(source)}\nlinger.read_all()"


class Collector:
    """Holds tensors. Now and then it reads one, runs the queue, or lets some go."""

    def __init__(self, read):
        self.read, self.held, self.random = read, [], random.Random(0)
        self.rushlight = importlib.import_module("rushlight")

    def __call__(self, value):
        if isinstance(value, self.rushlight.Tensor):
            self.held.append(value)
            roll = self.random.random()
            if roll < 0.06:
                self.read(self.random.choice(self.held))
            elif roll < 0.16:
                self.rushlight._native.flush()
            elif roll < 0.19:
                self.held = [x for x in self.held if self.random.random() < 0.5]
        return value

    def read_all(self):
        """Reads in any order, and overwrites some, on which the later ones may depend."""
        self.random.shuffle(self.held)
        while self.held:
            x = self.held.pop()
            self.read(x)
            if self.random.random() < 0.3 and x.is_contiguous():
                x.detach().fill_(1)


@contextlib.contextmanager
def recipes(on=True):
    native = importlib.import_module("rushlight._native")
    native.set_recipes(on)
    try:
        yield
    finally:
        native.set_recipes(False)
