//! Compiled kernels as files, which only ever save time: whatever goes wrong here is a miss.
//!
//! A file is named for the hash of its key, and holds a checksum, the whole key, and the kernel.
//! It appears by a rename, so processes can share the folder.

use std::fs;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A process that stores a kernel first drops the oldest files beyond this.
const MAX_FOLDER_BYTES: u64 = 512 << 20;
const MAX_FILE_BYTES: u64 = 64 << 20;
const EXTENSION: &str = "kernel";

pub struct Disk {
    folder: PathBuf,
    trimmed: Once,
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}

impl Disk {
    /// `RUSHLIGHT_KERNEL_CACHE`, or a folder in the user's cache. `None` if that variable is `off`.
    pub fn of_user() -> Option<Self> {
        let variable =
            |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let usual = || {
            let cache = variable("XDG_CACHE_HOME").or_else(|| variable("LOCALAPPDATA"));
            Some(
                cache.or_else(|| Some(variable("HOME")?.join(".cache")))?.join("rushlight/kernels"),
            )
        };
        let folder = variable("RUSHLIGHT_KERNEL_CACHE").or_else(usual)?;
        (folder.as_os_str() != "off").then(|| Self::at(folder))
    }

    fn at(folder: PathBuf) -> Self {
        Self { folder, trimmed: Once::new() }
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.{EXTENSION}", hash(key.as_bytes())))
    }

    pub fn load(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.path(key);
        fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= MAX_FILE_BYTES)?;
        let file = fs::read(path).ok()?;
        let (checksum, rest) = file.split_first_chunk()?;
        (u64::from_le_bytes(*checksum) == hash(rest)).then_some(())?;
        Some(rest.strip_prefix(key.as_bytes())?.strip_prefix(b"\0")?.to_vec())
    }

    pub fn store(&self, key: &str, kernel: &[u8]) {
        static DRAFTS: AtomicU64 = AtomicU64::new(0);
        self.trimmed.call_once(|| _ = self.trim(MAX_FOLDER_BYTES));
        let content = [key.as_bytes(), b"\0", kernel].concat();
        let draft = format!("{}-{}.{EXTENSION}", std::process::id(), DRAFTS.fetch_add(1, Relaxed));
        let draft = self.folder.join(draft);
        let stored = fs::create_dir_all(&self.folder)
            .and_then(|()| {
                fs::write(&draft, [&hash(&content).to_le_bytes()[..], &content].concat())
            })
            .and_then(|()| fs::rename(&draft, self.path(key)));
        if stored.is_err() {
            let _ = fs::remove_file(draft);
        }
    }

    fn trim(&self, most_bytes: u64) -> Option<()> {
        let paths = fs::read_dir(&self.folder).ok()?.flatten().map(|entry| entry.path());
        let own = paths.filter(|path| path.extension().is_some_and(|ending| ending == EXTENSION));
        let mut files = Vec::from_iter(own.filter_map(|path| {
            let file = fs::metadata(&path).ok()?;
            Some((std::cmp::Reverse(file.modified().ok()?), file.len(), path))
        }));
        files.sort();
        let mut total = 0;
        for (_, bytes, path) in files {
            total += bytes;
            if total > most_bytes {
                let _ = fs::remove_file(path);
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_disk(name: &str, test: impl FnOnce(&Disk)) {
        let folder = std::env::temp_dir().join(format!("rushlight-{name}-{}", std::process::id()));
        test(&Disk::at(folder.clone()));
        fs::remove_dir_all(folder).unwrap();
    }

    #[test]
    fn damage_is_a_miss_and_is_mended() {
        with_disk("damage", |disk| {
            disk.store("key", b"kernel");
            let whole = fs::read(disk.path("key")).unwrap();
            for place in 0..whole.len() {
                let mut flipped = whole.clone();
                flipped[place] ^= 4;
                for damaged in [&flipped[..], &whole[..place]] {
                    fs::write(disk.path("key"), damaged).unwrap();
                    assert_eq!(disk.load("key"), None);
                }
            }
            disk.store("key", b"kernel");
            assert_eq!(disk.load("key").unwrap(), b"kernel");
            fs::rename(disk.path("key"), disk.path("ke")).unwrap();
            assert_eq!(disk.load("ke"), None);
        });
    }

    #[test]
    fn a_folder_that_cannot_be_written_keeps_nothing() {
        with_disk("blocked", |disk| {
            disk.store("key", b"kernel");
            let below_a_file = Disk::at(disk.path("key").join("kernels"));
            below_a_file.store("key", b"kernel");
            assert_eq!(below_a_file.load("key"), None);
        });
    }

    #[test]
    fn writers_of_one_key_never_leave_a_mixture() {
        with_disk("shared", |disk| {
            std::thread::scope(|scope| {
                for byte in 0..4 {
                    scope.spawn(move || {
                        for _ in 0..50 {
                            disk.store("key", &[byte; 50_000]);
                            let kernel = disk.load("key").unwrap();
                            assert_eq!(kernel, [kernel[0]; 50_000]);
                        }
                    });
                }
            });
        });
    }

    #[test]
    fn trimming_bounds_the_folder_and_spares_other_files() {
        with_disk("trim", |disk| {
            (0..10).for_each(|key| disk.store(&key.to_string(), &[0; 990]));
            fs::write(disk.folder.join("notes.txt"), [0; 9000]).unwrap();
            disk.trim(3500);
            assert_eq!(fs::read_dir(&disk.folder).unwrap().count(), 4);
        });
    }
}
