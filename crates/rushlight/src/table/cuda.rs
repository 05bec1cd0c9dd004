//! CUDA's cards and switches, and the devices' clocks, from which a host builds `torch.cuda`.

use std::ops::Range;

use rushlight_engine::{self as engine, Recording, cuda};
use rushlight_ir::Mark;

use super::prelude::*;
use super::runtime::{held, hold};
use crate::dispatch;

ops! {
    /// Adds a folder in which `pip` may have put NVIDIA's libraries.
    add_library_folder(folder: &str) -> None [native] => { cuda::add_library_folder(folder.into()); Ok(()) };
    /// How many CUDA cards `"cuda"` names. If none, raises an error that says why.
    cuda_cards() -> int [native reads] => dispatch::cuda_cards();
    /// Whether a GPU has been opened. Asking starts no driver.
    has_open_gpu() -> bool [native] => Ok(engine::has_open_gpu());
    /// A card's name, major and minor capability, multiprocessors and bytes.
    card_info(device: Device) -> any [native reads]
        => card(device).and_then(cuda::info).map(|c| (c.name, c.capability.0 as usize, c.capability.1 as usize, c.processors, c.total_bytes));
    /// The name and the version of the driver and of each of NVIDIA's libraries.
    cuda_libraries() -> any [native reads] => cuda::libraries();
    /// The bytes of a card that no process has taken.
    free_bytes(device: Device) -> int [native reads] => card(device).and_then(cuda::free_bytes);
    /// The address of the stream on which a card works.
    raw_stream(device: Device) -> int [native reads] => card(device).and_then(cuda::raw_stream);
    /// Makes `"cuda"` name this card in this thread.
    set_current_card(device: Device) -> None [native] => card(device).map(dispatch::set_current_card);
    /// The seed and the counter of the default generator on a GPU, by default the current one. Asking starts no driver.
    gpu_random_place(number: Option<i64> = None) -> any [native] => gpu_number(number).map(|number| Generator::global().gpu_place(number));
    /// Sets them.
    set_gpu_random_place(seed: Scalar, counter: Scalar, number: Option<i64> = None) -> None [native]
        => gpu_number(number).map(|number| Generator::global().set_gpu_place(number, (seed.to_i64() as u64, counter.to_i64() as u64)));
    /// Whether convolutions, or else matrix products, may round float32 to TF32.
    allows_tf32(convolution: bool) -> bool [native] => Ok(switch(convolution).is_allowed());
    /// Gives or takes that permission.
    allow_tf32(convolution: bool, allowed: bool) -> None [native] => { switch(convolution).allow(allowed); Ok(()) };

    /// Marks the end of this thread's work on a device; `None` if the device has no clock.
    mark(device: Device) -> any [native reads] => engine::mark(device).map(|mark| mark.map(hold));
    /// Whether the device has come to a mark.
    is_reached(mark: &Opaque) -> bool [native reads] => as_mark(mark).and_then(|mark| mark.is_reached());
    /// Waits until it has.
    wait_for(mark: &Opaque) -> None [native reads] => as_mark(mark).and_then(|mark| mark.wait());
    /// The seconds from one mark to another, on the device's clock.
    seconds_between(start: &Opaque, end: &Opaque) -> float [native reads]
        => as_mark(end).and_then(|end| end.seconds_since(as_mark(start)?));

    /// Keeps this thread's work on a GPU instead of running it.
    begin_capture(device: Device) -> None [native reads] => Recording::begin(device);
    /// Ends that, and gives the work. The default generator had the state `start` when it began.
    end_capture(start: &Tensor) -> any [native reads] => Capture::end(start).map(hold);
    /// Runs captured work, with new random numbers.
    replay(capture: &Opaque) -> None [native reads] => held::<Capture>(capture).and_then(Capture::replay);
}

/// Recorded work, and the part of the default generator's stream that it drew.
struct Capture {
    recording: Recording,
    gpu: u8,
    drawn: Range<u64>,
}

fn gpu_number(given: Option<i64>) -> Result<u8> {
    let number = given.unwrap_or_else(|| dispatch::current_card().into());
    u8::try_from(number).map_err(|_| error!(Runtime, "there is no GPU {number}"))
}

impl Capture {
    fn end(start: &Tensor) -> Result<Self> {
        let (recording, earlier) = (Recording::end()?, Generator::new(0));
        earlier.set_state(&start.to_bytes()?)?;
        let gpu = dispatch::current_card();
        let ((seed, first), (_, end)) = (earlier.gpu_place(gpu), Generator::global().gpu_place(gpu));
        let is_default = |[own_seed, counter]: [u64; 2]| own_seed == seed && (first..end).contains(&counter);
        ensure!(recording.draws().all(is_default), NotImplemented, "a graph can draw only from the default generator");
        Ok(Self { recording, gpu, drawn: first..end.max(first) })
    }

    fn replay(&self) -> Result<()> {
        let (seed, counter) = Generator::global().gpu_place(self.gpu);
        let after = counter.wrapping_add(self.drawn.end - self.drawn.start);
        Generator::global().set_gpu_place(self.gpu, (seed, after));
        self.recording.replay(seed, counter.wrapping_sub(self.drawn.start))
    }
}

fn card(device: Device) -> Result<u8> {
    match device {
        Device::Cuda(card) => Ok(card),
        _ => bail!(Runtime, "device \"{device}\" is not a CUDA card"),
    }
}

fn switch(convolution: bool) -> Tf32 {
    if convolution { Tf32::Convolution } else { Tf32::Matmul }
}

fn as_mark(handle: &Opaque) -> Result<&dyn Mark> {
    held::<Box<dyn Mark>>(handle).map(Box::as_ref)
}
