"""Downloads weights into a cache, and builds models from a folder's `hubconf.py`."""

import hashlib
import os
import re
import runpy
import sys
import zipfile
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlparse
from urllib.request import Request, urlopen

import rushlight as rl
from rushlight import _missing
from rushlight._files.replacing import replacing

HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")
_CHUNK, _TIMEOUT_SECONDS = 1 << 17, 60
_chosen_dir: str | None = None


class _Progress:
    """Shows a percentage, where `tqdm` is not installed."""

    def __init__(self, total: int | None = None, disable: bool = False, **style: Any) -> None:
        self.total, self.disable, self.n = total, disable, 0

    def update(self, n: int) -> None:
        self.n += n
        if not self.disable and self.total:
            sys.stderr.write(f"\r{self.n / self.total:.1%}")

    def close(self) -> None:
        sys.stderr.write("" if self.disable else "\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


try:
    tqdm: Any = __import__("tqdm").tqdm
except ImportError:
    tqdm = _Progress


def _get_torch_home() -> str:
    cache = os.path.join(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "torch")
    return os.path.expanduser(os.environ.get("TORCH_HOME", cache))


def get_dir() -> str:
    """The cache, which is PyTorch's own."""
    return _chosen_dir or os.path.join(_get_torch_home(), "hub")


def set_dir(d: str | os.PathLike[str]) -> None:
    global _chosen_dir
    _chosen_dir = os.path.expanduser(d)


def download_url_to_file(
    url: str, dst: str, hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Fetch a file. It appears only if it is whole, and its SHA-256 starts with `hash_prefix`."""
    request, digest = Request(url, headers={"User-Agent": "torch.hub"}), hashlib.sha256()
    with (
        urlopen(request, timeout=_TIMEOUT_SECONDS) as reply,
        replacing(os.path.expanduser(dst)) as file,
    ):
        size = int(reply.headers.get("Content-Length", 0))
        with tqdm(total=size or None, disable=not progress, unit="B", unit_scale=True) as bar:
            while chunk := reply.read(_CHUNK):
                file.write(chunk)
                digest.update(chunk)
                bar.update(len(chunk))
        if file.tell() < size:
            raise RuntimeError(f"the download of {url} ended at {file.tell()} of {size} bytes")
        if not digest.hexdigest().startswith(hash_prefix or ""):
            raise RuntimeError(
                f'invalid hash value (expected "{hash_prefix}", got "{digest.hexdigest()}")'
            )


def load_state_dict_from_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool | None = None,
) -> Any:
    """Load a checkpoint, downloading it unless the cache has it.

    Its code runs only with `weights_only=False`.
    """
    folder = model_dir or os.path.join(get_dir(), "checkpoints")
    name = file_name or os.path.basename(urlparse(url).path)
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        os.makedirs(folder, exist_ok=True)
        print(f'Downloading: "{url}" to {path}')
        found = HASH_REGEX.search(name) if check_hash else None
        download_url_to_file(url, path, found[1] if found else None, progress)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            only, *others = archive.namelist() or [""]
            if only and not others and not only.endswith(".npy"):  # A checkpoint, zipped by hand.
                with archive.open(only) as inner:
                    return rl.load(inner, map_location, weights_only=weights_only)
    return rl.load(path, map_location, weights_only=weights_only)


def load(repo_or_dir: str, model: str, *args: Any, source: str = "github", **kwargs: Any) -> Any:
    """Call the function `model` of a local folder's `hubconf.py`."""
    if source.lower() != "local":
        raise NotImplementedError(
            f"hub.load: Rushlight fetches no code; clone {repo_or_dir} and pass its folder with "
            "source='local'"
        )
    for option in ("trust_repo", "force_reload", "verbose", "skip_validation"):
        kwargs.pop(option, None)  # These are about fetching.
    folder = os.fspath(repo_or_dir)
    sys.path.insert(0, folder)
    try:
        entries = runpy.run_path(os.path.join(folder, "hubconf.py"), run_name="hubconf")
        if not callable(entries.get(model)):
            raise RuntimeError(f"Cannot find callable {model} in hubconf")
        return entries[model](*args, **kwargs)
    finally:
        sys.path.remove(folder)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
