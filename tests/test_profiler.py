"""The profiler, against counts by hand and the engine's own counters."""

import gzip
import http.server
import io
import json
import linecache
import queue
import re
import threading

import pytest

import rushlight as rl
from rushlight import _redirect, nn, profiler
from rushlight.nn import functional as F
from rushlight.profiler import ProfilerAction, Summary, profile, record_function


def of_kind(recorded, kind):
    return [event for event in recorded.events() if event.kind == kind]


def by_name(recorded):
    return {event.key: event for event in recorded.key_averages()}


def line_of(event):
    file, number = re.match(r"(.*)\((\d+)\): ", event.source).groups()
    return linecache.getline(file, int(number)).strip()


@pytest.fixture(autouse=True)
def leaves_nothing_on():
    yield
    profiler.disable()
    profiler.flush()
    assert _redirect.state.recorder is None


def test_a_fused_kernel_names_its_operations_and_shares_its_time(device):
    x = rl.ones(1000, device=device)
    with profile() as recorded:
        y = (x * 2).exp() + x
    [kernel], ops = of_kind(recorded, "kernel"), of_kind(recorded, "op")
    assert line_of(kernel) == "y = (x * 2).exp() + x" and y[0] > 8
    assert (kernel.name, kernel.device) == ("fused(mul, exp, add)", str(x.device))
    assert (kernel.bytes, kernel.flops) == (8000, 3000)
    assert [(x.name, x.bytes, x.flops) for x in ops] == [
        ("aten::mul", 8000, 1000),
        ("aten::exp", 8000, 1000),
        ("aten::add", 12000, 1000),
    ]
    assert sum(x.self_device_time_total for x in ops) == pytest.approx(kernel.device_time_total)
    assert kernel.device_time_total > 0


@pytest.mark.parametrize(
    "call, shapes, flops, passes",
    [
        (rl.matmul, [(3, 20, 30), (30, 40)], 2 * 3 * 20 * 30 * 40, 2),
        (rl.matmul, [(2, 3), (3, 2)], 2 * 2 * 3 * 2, 2),
        (rl.dot, [(50,), (50,)], 2 * 50, None),
        (F.linear, [(20, 30), (40, 30)], 2 * 20 * 30 * 40, 2),
        (F.conv2d, [(2, 3, 8, 8), (5, 3, 3, 3)], 2 * (2 * 5 * 6 * 6) * 27, 2),
        (F.scaled_dot_product_attention, [(2, 3, 16, 8)] * 3, 2 * 6 * 16 * 16 * (8 + 8), 2.5),
    ],
)
def test_flops_of_products_and_their_gradients(call, shapes, flops, passes):
    operands = [rl.ones(shape, requires_grad=True) for shape in shapes]
    with profile(with_flops=True) as forward:
        result = call(*operands)
    assert forward.key_averages().total_average().flops == flops
    with profile() as backward:
        result.backward(rl.ones_like(result))
    routines = [x for x in of_kind(backward, "kernel") if not x.name.startswith("fused")]
    assert passes is None or sum(x.flops for x in routines) == passes * flops


def test_a_view_moves_nothing_and_a_transfer_does():
    x = rl.ones(10)
    with profile() as recorded:
        x.view(2, 5).to("webgpu").size()
    assert [(x.name, x.bytes) for x in recorded.events()] == [("aten::view", 0), ("aten::to", 80)]


def test_backward_is_traced_to_the_line_of_its_forward():
    x = rl.ones(100, requires_grad=True)
    with profile(with_stack=True) as recorded:
        y = x.sin()
        y.sum().backward()
    [node] = [event for event in recorded.events() if event.name.startswith("SinBackward")]
    assert (
        line_of(node) == "y = x.sin()" and len(node.stack) > 1 and node.self_device_time_total > 0
    )


def test_profiling_changes_neither_kernels_nor_plans_nor_values(device):
    def train(context):
        rl.manual_seed(0)
        model = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8), nn.GELU()).to(device)
        optimizer, x = rl.optim.Adam(model.parameters()), rl.randn(4, 8, device=device)
        with profiler.counters() as seen, context:
            for _ in range(3):
                optimizer.zero_grad()
                model(x).square().mean().backward()
                optimizer.step()
        return seen, model[0].weight

    (plain, expected), (seen, found) = train(record_function("")), train(recorded := profile())
    assert (seen.kernels, seen.flushes, seen.plans) == (plain.kernels, plain.flushes, 0)
    assert found.equal(expected) and by_name(recorded)["Optimizer.step#Adam.step"].count == 3


def test_a_block_owns_work_that_runs_after_it():
    x = rl.ones(300, 300)
    with profile(profile_memory=True) as recorded:
        with record_function("product"):
            y = x @ x
        y[0, 0].item()
    events, [kernel] = by_name(recorded), of_kind(recorded, "kernel")
    assert events["product"].cpu_time_total > kernel.device_time_total
    assert events["product"].device_time_total == pytest.approx(kernel.device_time_total)
    assert events["product"].cpu_memory_usage == 300 * 300 * 4
    assert events["aten::item"].device_time_total == 0
    table = recorded.key_averages().table(sort_by="cuda_time_total", row_limit=2)
    assert all(text in table for text in ("aten::matmul", "Matmul(matmul)", "54.000M", "351.56 KB"))
    assert "asked for by aten::item" in table and "aten::index" not in table


def test_flushes_and_new_plans_have_causes(device):
    def step(x, keeps=False):
        y = x.erfc() * 0.137
        kept = y if keeps else None
        return y.tan().sum().item() if keeps else (y := y.tan().sum()).item(), kept

    inputs = [rl.ones(size, device=device) for size in (1371, 1372)]
    with profile() as recorded:
        step(inputs[0]), step(inputs[0]), step(inputs[1]), step(inputs[1], keeps=True)
    assert [x.cause for x in of_kind(recorded, "flush")] == ["asked for by aten::item"] * 4
    new, resized, kept = of_kind(recorded, "plan")
    assert "are new" in new.cause and new.name == ("plan" if device == "cpu" else "compile")
    assert "shape, stride or offset" in resized.cause and resized.name == "plan"
    assert "other results are kept" in kept.cause and line_of(kept) == "y = x.erfc() * 0.137"

    with profile() as recorded:
        for _ in range(5000):
            inputs[0].add_(1)
    assert of_kind(recorded, "flush")[0].cause == "the queue reached its budget"


def test_a_fallback_has_a_cause():
    x = rl.eye(3, device="webgpu")
    with profiler.counters() as seen, profile() as recorded:
        rl.linalg.eigvals(x)
    [fallback] = of_kind(recorded, "fallback")
    assert line_of(fallback) == "rl.linalg.eigvals(x)" and seen.fallbacks == 1
    assert fallback.cause.startswith("webgpu cannot run Eig of shape")


def test_a_schedule_writes_a_trace_for_each_cycle(tmp_path):
    plan = profiler.schedule(wait=1, warmup=1, active=2, repeat=2, skip_first=1)
    assert [plan(step).value for step in range(11)] == [0, 0, 1, 2, 3, 0, 1, 2, 3, 0, 0]
    assert plan(4) == ProfilerAction.RECORD_AND_SAVE
    handler = profiler.tensorboard_trace_handler(tmp_path, use_gzip=True)
    with profile(schedule=plan, on_trace_ready=handler) as recorded:
        for step in range(11):
            with record_function(f'"step" {step}'):
                rl.ones(8).sum().item()
            recorded.step()
    traces = [json.load(gzip.open(path))["traceEvents"] for path in sorted(tmp_path.iterdir())]
    blocks = [[x["name"] for x in trace if x.get("cat") == "user_annotation"] for trace in traces]
    assert blocks == [
        ["ProfilerStep#3", '"step" 3', "ProfilerStep#4", '"step" 4'],
        ["ProfilerStep#7", '"step" 7', "ProfilerStep#8", '"step" 8'],
    ]
    read, kernel = (
        [x for x in traces[0] if x["name"].startswith(n)][0] for n in ("aten::item", "fused")
    )
    assert read["ts"] <= kernel["ts"] <= kernel["ts"] + kernel["dur"] <= read["ts"] + read["dur"]


def test_other_threads_errors_and_subclasses():
    class Tagged(rl.Tensor):
        pass

    x = rl.ones(4).as_subclass(Tagged)
    with rl.autograd.profiler.profile() as outer, profile() as inner:
        thread = threading.Thread(target=lambda: rl.ones(4).cos().sum().item())
        thread.start()
        thread.join()
        with pytest.raises(RuntimeError):
            x + rl.ones(3)
        assert type(x.neg()) is Tagged
    for recorded in (outer, inner):
        assert by_name(recorded)["aten::neg"].count == 1 and "aten::cos" not in by_name(recorded)


def test_running_figures_add_up_and_survive_json(monkeypatch):
    from rushlight.profiler import _figures

    monkeypatch.setattr(_figures, "_SECONDS_BETWEEN_COLLECTIONS", 1e-9)
    x = rl.ones(10, 10)
    profiler.enable()
    for _ in range(50):
        (x @ x).relu().sum().item()
    assert len(_redirect.state.recorder._events) < 10
    summary = profiler.summary()
    assert (summary.by_op["aten::matmul"].count, summary.total.flops) == (50, 50 * 2200)
    assert [entry.flops for entry in summary.by_stack.values()] == [50 * 2200]
    assert summary.by_op["aten::matmul"].seconds > 0 and summary.devices == ["cpu"]
    assert summary.utilization == pytest.approx(
        summary.wall_flops_per_second / summary.device_flops_per_second
    )
    assert Summary.from_json(summary.to_json()) == summary
    with pytest.raises(ValueError, match="not a profiler's summary"):
        Summary.from_json("[]")


def test_loggers(caplog):
    posts, timed, console = [], queue.Queue(), io.StringIO()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(500)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        loggers = [profiler.add_logger(timed.put, interval=0.01)]
        loggers += [
            profiler.add_logger(x, 600)
            for x in (profiler.HttpLogger(url), profiler.ConsoleLogger(console))
        ]
        profiler.enable()
        rl.ones(100).exp().sum().item()
        profiler.disable()
        assert timed.get(timeout=60).total.flops == 300
        profiler.flush()
        profiler.flush()
        [*map(profiler.remove_logger, loggers)]
    assert [post["total"]["flops"] for post in posts] == [300] and "500" in caplog.text
    assert "GFLOP/s" in console.getvalue() and "aten::exp" in console.getvalue()
    assert timed.empty() and profiler.summary().by_op == {}
