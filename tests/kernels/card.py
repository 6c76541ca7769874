"""A GPU as Triton's launcher sees one: kernels are compiled and loaded for it, but do not run."""

import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import triton
from triton.backends.compiler import GPUTarget


class Card:
    """Stands in for Triton's driver. `loaded` has each kernel that passed the launcher's checks."""

    def __init__(self, architecture, shared_memory=64 * 1024):
        self.target, self.loaded = GPUTarget("cuda", architecture, 32), []
        self.utils = SimpleNamespace(
            get_device_properties=lambda _: {"max_shared_mem": shared_memory},
            load_binary=self.load_binary,
            unload_module=lambda _: None,
        )

    def get_current_device(self):
        return self  # so that each card has its own compiled kernels

    def get_current_stream(self, _device):
        return 0

    def get_current_target(self):
        return self.target

    def launcher_cls(self, _source, _metadata):
        return lambda *_: None

    def load_binary(self, name, cubin, shared, _device):
        Path("kernel.cubin").write_bytes(cubin)
        tool = triton.knobs.nvidia.cuobjdump.path
        usage = subprocess.check_output([tool, "-res-usage", "kernel.cubin"], text=True)
        registers, spilled = map(int, re.search(r"REG:(\d+) STACK:(\d+)", usage).groups())
        self.loaded.append(SimpleNamespace(name=name, shared=shared, spilled=spilled))
        return name, name, registers, spilled, 65536 // registers

    def ptx(self, kernel):
        """The assembly of each form in which a kernel was compiled for this card."""
        return [compiled.asm["ptx"] for compiled in kernel.device_caches[self][0].values()]
