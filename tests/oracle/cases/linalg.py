"""Linear algebra. Vectors are compared through products that their signs and phases leave alone."""

L = "torch.linalg"
DOUBLE, COMPLEX = "dtype=torch.float64", "dtype=torch.complex128"
SHIFT = "4 * torch.eye(3, device=device)"
SQUARE = f"a = gg(2, 3, 3, {DOUBLE}) + {SHIFT}"
COMPLEX_SQUARE = f"a = gg(3, 3, {COMPLEX}) + {SHIFT}"
POSITIVE = f"x = gg(3, 3, {COMPLEX}); a = x @ x.mH + {SHIFT}"
SINGULAR = "t([[1.0, 2.0], [2.0, 4.0]])"
TALL_AND_WIDE = [f"a = gg(4, 2, {DOUBLE})", f"a = gg(2, 3, {COMPLEX})"]

CASES = [
    *(
        f"{a}; {call}"
        for a in (SQUARE, COMPLEX_SQUARE)
        for call in (
            f"{L}.inv(a), a.det(), *{L}.slogdet(a)",
            f"{L}.solve(a, gg(3, 2, dtype=a.dtype)), {L}.solve(a, gg(3, dtype=a.dtype))",
            f"{L}.matrix_exp(a), {L}.matrix_power(a, -3)",
            f"w, v = {L}.eig(a); w.sum(-1), (v * w[..., None, :] ** 2) @ v.inverse()",
        )
    ),
    *(
        f"{a}; {call}"
        for a in TALL_AND_WIDE
        for call in (
            f"u, s, vh = {L}.svd(a, full_matrices=False); s, u.abs(), vh.abs(), u @ vh",
            f"{L}.qr(a)",
            f"{L}.lu(a)",
            f"{L}.pinv(a), {L}.lstsq(a, gg(len(a), 2, dtype=a.dtype), driver='gelsd')",
            f"{L}.lstsq(a, gg(len(a), dtype=a.dtype), driver='gels')",
        )
    ),
    f"{POSITIVE}; w, v = {L}.eigh(a); w, v.abs(), {L}.matrix_sqrth(a)",
    f"{POSITIVE}; c = {L}.cholesky(a, upper=True); "
    f"c, x.cholesky_solve(c, True), c.cholesky_inverse(True)",
    f"{COMPLEX_SQUARE}; {L}.lu_solve(*{L}.lu_factor(a), gg(2, 2, 3, {COMPLEX}), "
    f"left=False, adjoint=True)",
    f"{COMPLEX_SQUARE}; {L}.solve_triangular(a, gg(2, 3, {COMPLEX}), "
    f"upper=True, left=False, unitriangular=True)",
    f"{SQUARE}; g(3, 1, {DOUBLE}).triangular_solve(a, upper=False, transpose=True)",
    f"{SQUARE}; a.logdet(), {L}.cond(a), {L}.cond(a.detach(), 'nuc'), {L}.cond(a.detach(), -1)",
    f"{L}.polar(gg(4, 2, {DOUBLE}))",
    f"a, tau = gg(4, 3, {COMPLEX}), gg(3, {COMPLEX}); "
    f"a.orgqr(tau[:2]), a.ormqr(tau, gg(2, 4, {COMPLEX}), False, True)",
    f"a = f(4, 3); a.geqrf(), {L}.qr(a, 'complete'), {L}.qr(a, 'r')",
    f"a = f(2, 4, 4); *a.lu(get_infos=True), a.lu(), torch.lu_unpack(*{L}.lu_factor(a))",
    f"a = f(5, 5, {COMPLEX}).tril(-1); a = a + a.mH; p = {L}.ldl_factor(a, hermitian=True); "
    f"p, {L}.ldl_solve(*p, a[:, :2] + 1, hermitian=True)",
    f"a = f(2, 5, 5, {DOUBLE}); p = {L}.ldl_factor_ex(a); p, {L}.ldl_solve(*p[:2], a)",
    f"a = f(3, 3); {L}.eigvalsh(a), {L}.eigvalsh(a, 'U'), {L}.svdvals(a), a.svd(compute_uv=False)",
    f"a = g(3, 2, 4); {L}.matrix_norm(a, 2, (2, 0), True), {L}.norm(a[0], -2), a[1].norm('nuc')",
    f"a = f(4, 2); a = a @ a.T; {L}.matrix_rank(a), {L}.matrix_rank(a, atol=t([1e-3, 1e3]), "
    f"hermitian=True), {L}.pinv(a, hermitian=True)",
    f"a = f(2, 3, 6, {DOUBLE}) ** 3; {L}.tensorinv(a), {L}.tensorsolve(a.permute(2, 0, 1), "
    f"f(2, 3, {DOUBLE}), dims=(0,))",
    f"{L}.multi_dot([g(2), g(2, 5), g(5, 1), g(1, 3)]), torch.kron(g(2, 2), g(3)), "
    f"{L}.vecdot(g(2, 3), g(3))",
    f"{L}.cross(g(2, 3), g(1, 3)), torch.cross(i(3, 2), i(3, 2), 0), {L}.vander(g(2, 3), N=4), "
    f"torch.vander(i(3))",
    f"{L}.matrix_exp(t([[[1.0, 0.1], [0.0, -1.0]], [[-60.0, 1.0], [0.0, 0.0]]], torch.float64))",
    f"a = {SINGULAR}; a.det(), "
    f"a.slogdet()[1], {L}.inv_ex(a).info, {L}.cholesky_ex(a).info, {L}.cond(a, 1)",
    "a = t([[1.0, 2.0], [2.0, 4.0]], grad=1); a.det()",
    f"a = g(0, 0); a.det(), a.inverse(), *{L}.eigh(a), *{L}.qr(a), a.matrix_exp(), "
    f"{L}.matrix_rank(a)",
    f"a = f(2, 0); *{L}.svd(a)[1:], {L}.svd(a).U.shape, {L}.qr(a, 'complete'), {L}.lu(a), "
    f"{L}.pinv(a), {L}.solve(f(0, 2, 2), f(2, 1))",
    f"a = f(2, 4, 3); [x.stride() for x in (*{L}.svd(a), *{L}.qr(a), *{L}.lu(a), "
    f"(a.mT @ a).inverse())]",
]

ERRORS = f"""
{L}.inv({SINGULAR})
{L}.solve({SINGULAR}, f(2))
{L}.lu_factor({SINGULAR})
{L}.inv_ex({SINGULAR}, check_errors=True)
{L}.cholesky(-torch.eye(2, device=device))
{L}.svd(t([[nan, 1.0], [0.0, 1.0]]))
{L}.eig(t([[inf, 1.0], [0.0, 1.0]]))
{L}.inv(f(2, 3))
{L}.det(f(3))
{L}.svd(i(2, 2))
{L}.solve(f(2, 2), f(3, 1))
{L}.solve(f(2, 2), f(2, 1, {DOUBLE}))
{L}.qr(f(2, 2), 'thin')
{L}.eigh(f(2, 2), 'X')
{L}.qr(g(3, 2), 'complete').Q.sum().backward()
{L}.lu_solve(f(2, 2), t([1, 2]), f(2, 1))
{L}.cross(f(2), f(2))
"""
