"""Kernels as machine code for this processor, run on torch's own threads."""

import ctypes
import functools
import struct
import sys
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple

import torch

from longwatch.engine._model.kernels.language import Code

CACHE_LINE = 64  # bytes

_compiling = threading.Lock()  # LLVM's context is shared by all engines


class Processor(NamedTuple):
    name: str  # as LLVM knows it
    features: str
    lanes: int  # 32-bit numbers in a register
    has_vnni: bool

    @property
    def tile_lanes(self) -> int:
        """The width of a tile of sums that stays in registers: AVX-512 has twice as many of them, too."""
        return self.lanes * (4 if self.lanes == 16 else 2)

    @property
    def sum_registers(self) -> int:
        """As many as leave enough for what is added to them."""
        return 24 if self.lanes == 16 else 12


@functools.cache
def processor() -> Processor:
    import llvmlite.binding as llvm  # only the CPU's fast path needs it

    features = llvm.get_host_cpu_features()
    is_wide = features["avx512bw"]
    has_vnni = features["avx512vnni" if is_wide else "avxvnni"]
    return Processor(llvm.get_host_cpu_name(), features.flatten(), 16 if is_wide else 8, has_vnni)


class Kernel:
    """It trusts its arguments, so a caller's tensors come to it through `checked`."""

    def __init__(self, code: Code, target: Processor) -> None:
        import llvmlite.binding as llvm

        self.target = target
        self._pack = struct.Struct(code.arguments.format).pack
        with _compiling:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
                target.name, target.features, jit=True
            )
            module = llvm.parse_assembly(str(code))
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            module.verify()
            options = llvm.create_pipeline_tuning_options(speed_level=1)
            options.loop_unrolling = options.loop_vectorization = False  # kernels do their own
            passes = llvm.create_pass_builder(machine, options)
            passes.getModulePassManager().run(module, passes)
            self._owner = llvm.create_mcjit_compiler(module, machine)  # of the machine code
            self._owner.finalize_object()
            self._address = self._owner.get_function_address("kernel")

    def __call__(self, tasks: int, *arguments: float, records: bytes = b"") -> None:
        """Each thread takes an equal run of the tasks. `records` follow the arguments."""
        if _parallel_for()(0, tasks, 1, self._address, self._pack(*arguments) + records):
            raise RuntimeError("torch could not run a kernel on its threads")


def checked(tensor: torch.Tensor, dtype: torch.dtype, *shape: int) -> int:
    """The address of a tensor on the CPU that has this type and shape, and no gaps along its last axis."""
    if tensor.shape != shape or tensor.dtype != dtype or not tensor.is_cpu or tensor.stride(-1) != 1:
        raise ValueError(f"a kernel needs rows of {dtype} {shape}, not {tensor.dtype} {tuple(tensor.shape)}")
    return tensor.data_ptr()


def compiled(write: Callable[..., None], *constants: Hashable) -> Kernel:
    """`write` takes a `Code`, a `Processor` and these constants. It runs once for each set of them."""
    return _compiled(write, processor(), *constants)


@functools.cache
def _compiled(write: Callable[..., None], target: Processor, *constants: Hashable) -> Kernel:
    write(code := Code(), target, *constants)
    return Kernel(code, target)


@functools.cache
def _parallel_for() -> Any:
    """From torch's stable C interface. A second pool of threads would fight the first for the cores."""
    name = {"win32": "torch_cpu.dll", "darwin": "libtorch_cpu.dylib"}.get(sys.platform, "libtorch_cpu.so")
    function = ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / name)).torch_parallel_for
    function.argtypes = [ctypes.c_int64] * 3 + [ctypes.c_void_p, ctypes.c_char_p]
    return function
