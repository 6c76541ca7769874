"""The demo's data: LibreOffice's help and FreeDict, from the system's own package sources."""

import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

from ble_torch.messages import InputError

PACKAGES = (
    "libreoffice-help-fr",
    "libreoffice-help-en-us",
    "dict-freedict-fra-eng",
    "dict-freedict-eng-fra",
)


def fetch(folder: Path) -> Path:
    """Fill a folder with `fr/`, `en/` and `dictionaries/`, unless that was done before.

    No root is needed, and the system's package state is neither used nor changed.
    """
    if folder.exists():
        return folder
    if not shutil.which("apt-get") or not shutil.which("dpkg-deb"):
        raise InputError("there is no apt-get here")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        work = Path(name).resolve()
        for part in "lists/partial", "data/fr", "data/en":
            (work / part).mkdir(parents=True)
        settings = (
            f"Dir::State::Lists={work}/lists",
            f"Dir::Cache={work}",
            "Acquire::Languages=none",
            "Acquire::Retries=0",
            "Acquire::http::Timeout=15",
            "Debug::NoLocking=1",
        )
        apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in settings)]
        _run([*apt, "update"], work, check=False)  # one dead source need not stop the others
        _run([*apt, "download", *PACKAGES], work)
        for package in work.glob("*.deb"):
            _run(["dpkg-deb", "-x", package.name, "root"], work)
        # The two helps are translations. Each page goes to one language, to make them comparable.
        for side, (lang, source) in enumerate([("fr", "fr"), ("en", "en-US")]):
            pages = work / "root/usr/share/libreoffice/help" / source
            for page in pages.rglob("*.html"):
                key = "-".join(page.relative_to(pages).parts)
                if zlib.crc32(key.encode()) % 2 == side:
                    page.rename(work / "data" / lang / key)
        (work / "root/usr/share/dictd").rename(work / "data/dictionaries")
        (work / "data").rename(folder)
    return folder


def _run(command: list[str], folder: Path, check: bool = True) -> None:
    try:
        subprocess.run(command, cwd=folder, capture_output=True, check=check, timeout=60)
    except subprocess.SubprocessError:
        raise InputError("the packages could not be downloaded") from None
