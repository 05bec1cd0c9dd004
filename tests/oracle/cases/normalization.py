"""Normalisation and distances."""

STATS = "m, v = f(2), f(2, low=0.5)"
CASES = f"""
F.layer_norm(gg(3, 4), (4,), gg(4), gg(4))
F.layer_norm(gg(2, 2, 3), (2, 3), eps=0.1)
F.layer_norm(f(3, 4), (4,), g(4)), F.layer_norm(g(3, 4), (4,), None, g(4))
y = F.layer_norm(g(4, 3).t(), (4,)); y, y.stride()
F.layer_norm(f(2, 4, dtype=torch.bfloat16), (4,), f(4, dtype=torch.bfloat16))
F.layer_norm(g(0, 2), (2,), g(2), g(2))
F.rms_norm(gg(3, 4), (4,), gg(4)), F.rms_norm(g(2, 3), (3,), eps=0.5)
F.group_norm(gg(2, 4, 3), 2, gg(4), gg(4))
F.group_norm(g(2, 2, 2, 2), 2, g(2), g(2)), F.group_norm(g(2, 4), 1)
{STATS}; F.batch_norm(gg(3, 2, 2), m, v, gg(2), gg(2), True, 0.3), m, v
{STATS}; F.batch_norm(gg(3, 2, 2), m, v, gg(2), gg(2)), m, v
F.batch_norm(g(4, 2), None, None, training=True)
F.batch_norm(f(4, 2), None, None, g(2), g(2), training=True)
{STATS}; F.instance_norm(gg(2, 2, 4), m, v, gg(2), gg(2)), m, v
{STATS}; F.instance_norm(g(2, 2, 3), m, v, use_input_stats=False)
F.normalize(gg(2, 3)), F.normalize(g(2, 3), 1, 0), F.normalize(t([[0.0, 0.0]]))
F.cosine_similarity(gg(2, 3), gg(1, 3)), F.pairwise_distance(g(2, 3), g(3), 1.5, keepdim=True)
"""
ERRORS = """
F.layer_norm(f(2, 3), (2,))
F.layer_norm(f(2, 3), (3,), f(2))
F.layer_norm(f(2, 3), (3,), f(3).double())
F.group_norm(f(2, 3), 2)
F.batch_norm(f(1, 3), None, None, training=True)
F.batch_norm(f(2, 3), None, None)
F.batch_norm(f(2, 3), f(2), f(2))
F.instance_norm(f(2, 3, 1))
"""
