"""The build backend (PEP 517): compiles the binary with Go, and packs it with the package.

It needs only the standard library, so pip downloads nothing. GOOS and GOARCH build for another platform.
"""

import base64
import hashlib
import os
import shutil
import stat
import subprocess
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

PYTHON = Path(__file__).resolve().parent.parent
ROOT = PYTHON.parent
PROJECT = tomllib.loads((PYTHON / "pyproject.toml").read_text())["project"]
STEM = f"{PROJECT['name']}-{PROJECT['version']}"

# A static binary needs nothing of the system's C library, and Go itself needs macOS 12.
PLATFORMS = {
    ("linux", "amd64"): ["manylinux_2_17_x86_64", "musllinux_1_1_x86_64"],
    ("linux", "arm64"): ["manylinux_2_17_aarch64", "musllinux_1_1_aarch64"],
    ("darwin", "amd64"): ["macosx_12_0_x86_64"],
    ("darwin", "arm64"): ["macosx_12_0_arm64"],
}


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None) -> str:
    binary, platforms = _compile()
    source = PYTHON / "src"
    files = {str(path.relative_to(source)): path.read_bytes() for path in sorted(source.glob("jackpot/*.*"))}
    info = f"{STEM}.dist-info"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    scripts = "".join(f"{name} = {entry}\n" for name, entry in PROJECT["scripts"].items())
    files |= {
        "jackpot/bin/jackpot": binary,
        f"{info}/METADATA": _metadata(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: jackpot_build\nRoot-Is-Purelib: false\n{tags}".encode(),
        f"{info}/entry_points.txt": f"[console_scripts]\n{scripts}".encode(),
        f"{info}/licenses/LICENSE": (ROOT / "LICENSE").read_bytes(),
    }
    record = "".join(f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = f"{STEM}-py3-none-{'.'.join(platforms)}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel), "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if content is binary else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the whole repository, since the binary is built from it."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True).split("\0")[:-1]
    with (
        tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive,
        tempfile.NamedTemporaryFile() as info,
    ):
        Path(info.name).write_bytes(_metadata())
        archive.add(info.name, f"{STEM}/PKG-INFO")
        for name in tracked:
            archive.add(ROOT / name, f"{STEM}/{name}")
    return f"{STEM}.tar.gz"


def _compile() -> tuple[bytes, list[str]]:
    if not shutil.which("go"):
        raise SystemExit("Building jackpot from source needs Go on the PATH. Its wheels need nothing.")
    system, machine = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
    if (system, machine) not in PLATFORMS:
        raise SystemExit(f"jackpot runs on Linux and macOS, on amd64 and arm64, and not on {system}/{machine}.")
    platforms, flags, env = PLATFORMS[system, machine], ["-trimpath"], {**os.environ, "CGO_ENABLED": "0"}
    if os.environ.get("CGO_ENABLED") == "1" and system == "linux":
        # This build shares Go's cache with the tests, but runs only on a machine like this one.
        platforms, flags, env = [platforms[0].replace("manylinux_2_17", "linux")], [], dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "jackpot")
        subprocess.run(
            ["go", "build", *flags, "-ldflags=-s -w", "-o", binary, "./cmd/jackpot"], cwd=ROOT, env=env, check=True
        )
        return binary.read_bytes(), platforms


def _metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.4",
        f"Name: {PROJECT['name']}",
        f"Version: {PROJECT['version']}",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
        f"License-Expression: {PROJECT['license']}",
        "License-File: LICENSE",
        "Description-Content-Type: text/markdown",
    ]
    for extra, packages in PROJECT["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {name}; extra == "{extra}"' for name in packages)]
    return "\n".join([*lines, "", (ROOT / "docs" / "python.md").read_text()]).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
