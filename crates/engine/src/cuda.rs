//! The CUDA cards, or in a build without them the reason.

/// What a card tells of itself.
#[derive(Clone, Debug)]
pub struct CardInfo {
    pub name: String,
    /// The major and the minor number of its compute capability.
    pub capability: (u32, u32),
    pub processors: usize,
    pub total_bytes: usize,
}

pub(crate) use driver::{MAX_CARDS, open, opened};
pub use driver::{add_library_folder, count, free_bytes, info, libraries, raw_stream};

#[cfg(all(feature = "cuda", not(target_arch = "wasm32")))]
mod driver {
    use std::path::PathBuf;
    use std::sync::OnceLock;

    use rushlight_cuda::Cuda;
    use rushlight_ir::{Backend, Device, Result, ensure, error};

    use super::CardInfo;
    use crate::devices;

    pub const MAX_CARDS: usize = 16;

    static CARDS: [OnceLock<Cuda>; MAX_CARDS] = [const { OnceLock::new() }; MAX_CARDS];

    /// Adds a folder in which `pip` may have put NVIDIA's packages.
    pub fn add_library_folder(folder: PathBuf) {
        rushlight_cuda::add_package_folder(folder);
    }

    /// How many cards can be used, or why none can.
    pub fn count() -> Result<usize> {
        static COUNT: OnceLock<Result<usize>> = OnceLock::new();
        let look = || {
            rushlight_cuda::find_driver()?;
            devices::start_using_driver("cuda")?;
            Ok(rushlight_cuda::count()?.min(MAX_CARDS))
        };
        COUNT.get_or_init(look).clone()
    }

    fn check(card: u8) -> Result<()> {
        let count = count()?;
        ensure!(
            usize::from(card) < count,
            Runtime,
            "device \"cuda:{card}\": invalid device ordinal; the last is cuda:{}",
            count - 1
        );
        devices::start_using_driver("cuda")
    }

    pub fn info(card: u8) -> Result<CardInfo> {
        check(card)?;
        let rushlight_cuda::CardInfo { name, capability, processors, total_bytes } =
            rushlight_cuda::describe(card)?;
        Ok(CardInfo { name, capability, processors, total_bytes })
    }

    /// The driver and each of NVIDIA's libraries, with its version or why it is not used.
    pub fn libraries() -> Result<Vec<(&'static str, String)>> {
        check(0).and_then(|()| rushlight_cuda::libraries())
    }

    pub fn opened(card: u8) -> Option<&'static dyn Backend> {
        Some(CARDS.get(usize::from(card))?.get()?)
    }

    pub fn open(card: u8) -> Result<()> {
        check(card)?;
        let place = &CARDS[usize::from(card)];
        if place.get().is_none() {
            let _ = place.set(Cuda::open(card)?);
        }
        Ok(())
    }

    fn device(card: u8) -> Result<&'static Cuda> {
        devices::backend(Device::Cuda(card))?;
        CARDS[usize::from(card)].get().ok_or_else(|| error!(Runtime, "cuda:{card} is not open"))
    }

    /// The memory that no process has taken.
    pub fn free_bytes(card: u8) -> Result<usize> {
        device(card)?.free_bytes()
    }

    /// The `CUstream` on which all of a card's work runs.
    pub fn raw_stream(card: u8) -> Result<usize> {
        device(card)?.raw_stream()
    }
}

#[cfg(any(not(feature = "cuda"), target_arch = "wasm32"))]
mod driver {
    use rushlight_ir::{Backend, Result, bail};

    pub const MAX_CARDS: usize = 0;

    fn absent<T>() -> Result<T> {
        bail!(Runtime, "device \"cuda\": this build has no CUDA device")
    }

    pub fn add_library_folder(_: std::path::PathBuf) {}

    pub fn count() -> Result<usize> {
        absent()
    }

    pub fn info(_: u8) -> Result<super::CardInfo> {
        absent()
    }

    pub fn libraries() -> Result<Vec<(&'static str, String)>> {
        absent()
    }

    pub fn opened(_: u8) -> Option<&'static dyn Backend> {
        None
    }

    pub fn open(_: u8) -> Result<()> {
        absent()
    }

    pub fn free_bytes(_: u8) -> Result<usize> {
        absent()
    }

    pub fn raw_stream(_: u8) -> Result<usize> {
        absent()
    }
}
