"""Packs Joe and Kuo's direction numbers, as SciPy ships them, into `sobol_directions.bin`.

The file is a stream of bits, lowest first. For each dimension from the second on, it has the gap
from the last polynomial, halved, in Elias's gamma code, and then the starting numbers. The k-th of
those is odd and below 2^k, so it takes k - 1 bits. `LICENSE-SOBOL` has the authors' notice.
"""

from importlib.resources import files
from pathlib import Path

import numpy as np

TARGET = Path(__file__).parent.parent / "crates/tensor/src/ops/quasirandom/sobol_directions.bin"


def packed() -> bytes:
    with (files("scipy.stats") / "_sobol_direction_numbers.npz").open("rb") as file:
        table = np.load(file)
        polynomials, starts = table["poly"].tolist(), table["vinit"].tolist()
    digits = []

    def put(value: int, count: int) -> None:
        digits.append(f"{value | 1 << count:b}"[:0:-1])

    for before, polynomial, numbers in zip(polynomials, polynomials[1:], starts[1:], strict=False):
        gap = (polynomial - before) // 2
        width = gap.bit_length() - 1
        put(1 << width, width + 1)
        put(gap - (1 << width), width)
        for place in range(polynomial.bit_length() - 1):
            put(numbers[place] >> 1, place)
    stream = "".join(digits)
    return int(stream[::-1], 2).to_bytes((len(stream) + 7) // 8, "little")


if __name__ == "__main__":
    TARGET.write_bytes(packed())
