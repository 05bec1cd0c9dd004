# Generated from the op table by scripts/generate_from_table.py. Do not edit.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, misc"

from builtins import bool as _bool, bytes as _bytes, complex as _complex
from builtins import float as _float, int as _int
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, overload

from rushlight._device import DeviceLike, device as _device
from rushlight._dtype import dtype as _dtype, layout as _layout, memory_format as _memory_format
from rushlight._native import Handle, TensorBase
from rushlight._size import Size
from rushlight._tensor import Tensor
from rushlight.random import Generator

def add_accumulated_hook(input: Tensor, hook: Handle) -> Any: "Adds a hook that runs once a leaf's `grad` is updated."
def add_library_folder(folder: str) -> None: "Adds a folder in which `pip` may have put NVIDIA's libraries."
def add_node_hook(node: Handle, hook: Handle, before: _bool) -> Any: 'Adds a hook that runs before a node, or after it.'
def add_tensor_hook(input: Tensor, hook: Handle) -> Any: "Adds a hook that sees a tensor's gradient."
def advance_backward(pass_: Handle, reply: Sequence[Tensor | None]) -> Any: 'Runs a pass until it needs the host. Gives the name of what it needs, then the particulars.'
def allow_tf32(convolution: _bool, allowed: _bool) -> None: 'Gives or takes that permission.'
def allows_tf32(convolution: _bool) -> _bool: 'Whether convolutions, or else matrix products, may round float32 to TF32.'
def autocast_dtype(device: DeviceLike) -> _dtype | None: 'The dtype of the enclosing autocast region.'
def batch(input: Tensor, dim: _int, level: _int, size: _int) -> Tensor: 'A view of a tensor as the samples of a level, which lie along `dim`.'
def batch_levels(input: Tensor) -> Any: 'The number and size of each level at which a tensor is batched, outermost first.'
def begin_capture(device: DeviceLike) -> None: "Keeps this thread's work on a GPU instead of running it."
def card_info(device: DeviceLike) -> Any: "A card's name, major and minor capability, multiprocessors and bytes."
def cuda_cards() -> _int: 'How many CUDA cards `"cuda"` names. If none, raises an error that says why.'
def cuda_libraries() -> Any: "The name and the version of the driver and of each of NVIDIA's libraries."
def cuda_names_webgpu() -> _bool: 'Whether `"cuda"` names the WebGPU device.'
def data(input: Tensor) -> Tensor: 'The same data, outside the graph and with a version counter of its own.'
def dual_levels() -> tuple[_int, ...]: 'The open levels of forward mode, outermost first.'
def empty_cache(device: DeviceLike) -> None: 'Frees the buffers that a device keeps for reuse.'
def end_capture(start: Tensor) -> Any: 'Ends that, and gives the work. The default generator had the state `start` when it began.'
def enter_batch_level(size: _int, randomness: str) -> _int: 'Opens a level of `vmap`, and gives its number.'
def enter_dual_level() -> _int: 'Opens a level of forward mode.'
def enter_span() -> _int: 'Opens a span, to which queued work then belongs, and gives its number.'
def exit_batch_level(level: _int) -> None: 'Closes a level of `vmap`.'
def exit_dual_level(level: _int) -> None: 'Closes the innermost level of forward mode.'
def export(input: Tensor) -> Any: "Shares a CPU storage for as long as the handle lives. Gives the handle and the first element's address."
def flush() -> None: 'Runs what this thread has queued.'
def follow_samples(input: Tensor, samples: Tensor, dim: _int, level: _int, size: _int) -> None: 'Gives an input of `vmap` the history of the in-place writes to its samples.'
def free_bytes(device: DeviceLike) -> _int: 'The bytes of a card that no process has taken.'
def fusion() -> _bool: 'Whether operations are fused.'
def generator(seed: _complex | None) -> Any: 'A new generator, or the global one if there is no seed.'
def generator_state(generator: Generator | Handle) -> Tensor: "A generator's state, as a vector of bytes."
def gpu_info() -> Any: "The adapter's name, API, driver, whether it is software, and its features."
def gpu_random_place(number: _int | None = ...) -> Any: 'The seed and the counter of the default generator on a GPU, by default the current one. Asking starts no driver.'
def grad(input: Tensor) -> Tensor | None: 'The gradient that backward passes have left here.'
def grad_fn(input: Tensor) -> Any: 'The node that made a tensor.'
def graph_mark() -> _int: 'A point in time, before which nodes belong to the world outside a transform.'
def has_open_gpu() -> _bool: 'Whether a GPU has been opened. Asking starts no driver.'
def initial_seed(generator: Generator | Handle) -> _int: 'The seed that a generator started from.'
def is_reached(mark: Handle) -> _bool: 'Whether the device has come to a mark.'
def is_watched(tensors: Sequence[Tensor], mark: _int) -> _bool: 'Whether a gradient could flow from these tensors to a leaf, or to a node from before `mark`.'
def leave_span(span: _int) -> _bool: 'Closes a span. Tells whether none of the recorded work is still queued.'
def make_dual(input: Tensor, tangent: Tensor, level: _int) -> Tensor: 'A view of a tensor that carries a tangent.'
def mark(device: DeviceLike) -> Any: "Marks the end of this thread's work on a device; `None` if the device has no clock."
def memory(device: DeviceLike) -> tuple[_int, ...]: 'The live, peak, reserved and peak reserved bytes of a device.'
def next_functions(node: Handle) -> Any: "The nodes that receive a node's gradients, each with the number of its output."
def node_variable(node: Handle) -> Tensor | None: 'The leaf that a node accumulates into.'
def on_storage(input: Tensor, dtype: _dtype, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, offset: _int) -> Tensor: 'A new tensor on the storage of `input`, outside the graph.'
def pack_saved(node: Handle, slot: _int, packed: Handle) -> None: 'Keeps an object of the host in place of a saved tensor.'
def peak_bytes() -> _int: 'The most bytes that all devices have held at once.'
def raw_stream(device: DeviceLike) -> _int: 'The address of the stream on which a card works.'
def record_function(name: str, function: Handle, inputs: Sequence[Tensor | None], outputs: Sequence[Tensor | None], saved: Sequence[Tensor | None], dirty: Sequence[Tensor], non_differentiable: Sequence[Tensor], materialize_grads: _bool) -> Any: 'Puts a custom function in the graph. Gives the outputs to return, and the node.'
def remove_hook(handle: Handle) -> None: 'Removes a hook.'
def replay(capture: Handle) -> None: 'Runs captured work, with new random numbers.'
def requires_grad(input: Tensor) -> _bool: 'Whether a gradient flows to this tensor.'
def reset_peak_bytes() -> None: 'Restarts the record of peak memory.'
def resolve_device(device: DeviceLike | None = ...) -> _device: 'The device that a name stands for; the default device if there is no name.'
def saved_tensors(node: Handle) -> Any: 'What a custom function saved.'
def seconds_between(start: Handle, end: Handle) -> _float: "The seconds from one mark to another, on the device's clock."
def seed_generator(generator: Generator | Handle, seed: _complex) -> None: 'Restarts a generator.'
def set_autocast_dtype(device: DeviceLike, dtype: _dtype | None) -> None: 'Turns autocast on or off.'
def set_cuda_alias(choice: str) -> None: 'Chooses what `"cuda"` names: `"auto"`, `"cuda"`, `"webgpu"` or `"none"`.'
def set_current_card(device: DeviceLike) -> None: 'Makes `"cuda"` name this card in this thread.'
def set_data(input: Tensor, data: Tensor) -> None: "Makes a tensor show another's data, keeping its place in the graph."
def set_default_device(device: DeviceLike) -> None: "Sets this thread's default device."
def set_fusion(on: _bool) -> None: 'Turns fusion on or off.'
def set_generator_state(generator: Generator | Handle, state: Tensor) -> None: "Restores a generator's state."
def set_gpu_random_place(seed: _complex, counter: _complex, number: _int | None = ...) -> None: 'Sets them.'
def set_grad(input: Tensor, grad: Tensor | None) -> None: 'Replaces the gradient.'
def set_recipes(on: _bool) -> None: 'Says whether handles may outlive their last use. Held temporaries then still fuse.'
def set_recording(on: _bool) -> _float: "Starts or stops recording what this thread does. Gives the time on the records' clock."
def set_tangent(input: Tensor, tangent: Tensor, level: _int) -> None: 'Gives a tensor a tangent.'
def start_backward(outputs: Sequence[Tensor], grads: Sequence[Tensor | None], inputs: Sequence[Tensor], accumulate: _bool, retain_graph: _bool, create_graph: _bool, allow_unused: _bool) -> Any: 'Prepares a pass that accumulates into `grad`, or else returns the gradients of `inputs`.'
def storage_bytes(input: Tensor) -> Tensor: "A tensor's whole storage, as a vector of bytes."
def storage_id(input: Tensor) -> _int: 'A number that no other living storage has.'
def storage_users(input: Tensor) -> _int: "How many tensors show a tensor's storage, itself included."
def swap_grad_mode(mode: _bool) -> _bool: 'Sets whether this thread records operations, and gives the previous setting.'
def swap_inference_mode(mode: _bool) -> _bool: 'Sets the flag of inference mode alone, and gives the previous setting.'
def swap_tangent_ceiling(ceiling: _int) -> _int: 'Carries tangents only at the levels below `ceiling`, and gives the previous setting.'
def synchronize(device: DeviceLike) -> None: 'Waits until a device has finished its work.'
def take_records() -> Any: 'The spans, launches and flushes since the last call.'
def take_saved() -> Any: 'The tensors saved since the last call, each after its node and its slot.'
def tangent(input: Tensor, level: _int) -> Tensor | None: "A tensor's tangent."
def to_bytes(input: Tensor) -> _bytes: "The elements' bytes in row-major order."
def totals() -> tuple[_int, ...]: 'Kernels, compiles, fallbacks, flushes and plans so far.'
def transform_input(input: Tensor) -> Tensor: 'An alias that a transform can differentiate with respect to.'
def unbatch(input: Tensor, dim: _int, level: _int, size: _int) -> Tensor: 'A view with the samples of a level along a new dimension `dim`.'
def unpack_dual(input: Tensor, level: _int) -> Any: 'A tensor without its tangent, and the tangent.'
def wait_for(mark: Handle) -> None: 'Waits until it has.'
def watch_saved(on: _bool) -> None: 'Sets whether this thread lists the tensors that are saved for backward.'
def without_history(input: Tensor) -> Tensor: 'An alias outside the graph that keeps its tangents.'
