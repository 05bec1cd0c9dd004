"""Matrix Market and `.npz` files cross to SciPy and back."""

import gzip
import io

import numpy
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal

from rushlight.scipy import io as own_io
from rushlight.scipy import sparse

BASE = scipy.sparse.random_array((7, 7), density=0.3, rng=0, dtype=complex).tocsr()
MATRICES = {
    "general": BASE.real[:5],
    "symmetric": (BASE + BASE.T).real,
    "skew": (BASE - BASE.T).real,
    "hermitian": BASE + BASE.conj().T,
    "complex": BASE,
    "integer": (BASE.real * 100).astype(int),
    "empty": scipy.sparse.csr_array((3, 2)),
}
FILE = "%%MatrixMarket matrix coordinate real general\n% note\n2 3 2\n1 3 1.5\n2 1 -2e3\n"


def dense(x):
    return numpy.asarray(x.toarray() if sparse.issparse(x) else x)


@pytest.mark.parametrize("is_dense", [False, True])
@pytest.mark.parametrize("name", MATRICES)
def test_each_reads_the_others_matrix_market(name, is_dense, tmp_path):
    matrix = MATRICES[name].toarray() if is_dense else MATRICES[name]
    own_io.mmwrite(tmp_path / "ours", matrix, "two\nlines")
    scipy.io.mmwrite(tmp_path / "theirs.mtx", matrix)
    assert own_io.mminfo(tmp_path / "ours") == scipy.io.mminfo(tmp_path / "theirs.mtx")
    for found in (scipy.io.mmread(tmp_path / "ours.mtx"), own_io.mmread(tmp_path / "theirs.mtx")):
        assert sparse.issparse(found) != is_dense
        assert_array_equal(dense(found), dense(matrix), strict=True)


@pytest.mark.parametrize(
    "data",
    [
        FILE.replace("\n", "\r\n").encode(),
        FILE.encode("utf-8-sig"),
        FILE.upper().replace(" ", " \t ").rstrip().encode(),
        FILE.replace("\n", "\n\n").replace("2e3", "2.0D+03").replace("1.5", "+1.5").encode(),
        FILE.replace("note", "Müller").encode("latin1"),
        gzip.compress(FILE.encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(data):
    assert_array_equal(dense(own_io.mmread(io.BytesIO(data))), [[0, 0, 1.5], [-2000, 0, 0]])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("%%Matrix", "", "not a Matrix Market"), ("real", "text", "text is none of"),
     ("2 3 2", "2 3 99999999999", "truncated"), ("2 3 2", "2 3 1", "more entries"),
     ("1 3", "1 4", "line 4: a column, 4"), ("2 1", "0 1", "line 5: a row, 0"),
     ("1.5", "1,5", "1,5 is not a number"), (" 1.5", "", "too few"),
     ("general", "symmetric", "square"),
     ("real", "integer", "not an integer"), ("2 3 2", "-2 3 2", "number of rows")],
)  # fmt: skip
def test_damage_is_named(old, new, message):
    with pytest.raises(ValueError, match=message):
        own_io.mmread(io.StringIO(FILE.replace(old, new)))


def test_options_of_writing(tmp_path):
    text, path = io.StringIO(), tmp_path / "packed.mtx.bz2"
    own_io.mmwrite(text, sparse.csr_array([[0, 1 / 3]]), precision=3)
    assert text.getvalue().endswith("1 2 1\n1 2 3.33e-1\n")
    own_io.mmwrite(path, BASE, field="pattern")
    assert_array_equal(dense(scipy.io.mmread(path)), dense(BASE) != 0)
    with pytest.raises(ValueError, match="not symmetric"):
        own_io.mmwrite(path, BASE, symmetry="symmetric")
    assert own_io.mmread(path, spmatrix=False).nnz == BASE.nnz


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "dia"])
def test_each_reads_the_others_npz(format, tmp_path):
    matrix, path = BASE.asformat(format), tmp_path / "matrix.npz"
    for writer, reader in ((sparse, scipy.sparse), (scipy.sparse, sparse)):
        writer.save_npz(path, matrix)
        assert_array_equal(dense(reader.load_npz(path)), dense(matrix))
