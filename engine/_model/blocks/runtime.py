"""Building small ONNX graphs, and running many of them on one ONNX Runtime thread pool."""

import os

# Read when the runtime loads. Without it, it reports its use to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import functools
import itertools
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper
from torch import Tensor

from longwatch.engine._base import CapacityError

INPUTS = ("first", "second")  # both (rows, width); a graph may leave the second unused
OPSETS = {"": 23, "com.microsoft": 1}
IR_VERSION = 11

_names = map("v{}".format, itertools.count()).__next__


class Graph:
    """Values are known by their names. Any other operand becomes a constant."""

    def __init__(self) -> None:
        self.weights: dict[str, NDArray[np.int8]] = {}  # by name
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        domain, _, name = operator.rpartition(":")
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self._nodes.append(helper.make_node(name, inputs, [output := _names()], domain=domain, **attributes))
        return output

    def finish(self) -> GraphProto:
        """The last value added is the result."""
        result = helper.make_tensor_value_info(self._nodes[-1].output[0], TensorProto.FLOAT, None)
        return helper.make_graph(self._nodes, _names(), [], [result], self._constants)

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), _names()
        if array.dtype == np.int8:  # inside a branch, the runtime would keep a copy for every level above it
            self.weights[name] = array
            constant = TensorProto(name=name, data_type=TensorProto.INT8, dims=array.shape)
            constant.data_location = TensorProto.EXTERNAL
            constant.external_data.add(key="location", value=name)
        else:
            constant = numpy_helper.from_array(array, name)
        self._constants.append(constant)
        return name


class Bundle:
    """Graphs as the branches of one model, since every session has threads of its own."""

    def __init__(self) -> None:
        self._graphs: list[Graph] = []
        self._session: Any = None

    def __len__(self) -> int:
        return len(self._graphs)

    def add(self, graph: Graph) -> Callable[..., Tensor]:
        """The graph as a function of its inputs, which works once the bundle is loaded."""
        self._graphs.append(graph)
        return functools.partial(self._run, np.array(len(self) - 1))

    def load(self) -> None:
        root = self._choice(0, len(self))
        for name in INPUTS:
            root.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]))
        root.input.append(helper.make_tensor_value_info("branch", TensorProto.INT64, []))
        opsets = [helper.make_opsetid(*opset) for opset in OPSETS.items()]
        model = helper.make_model(root, opset_imports=opsets, ir_version=IR_VERSION)
        try:
            with tempfile.TemporaryDirectory(
                prefix="longwatch-weights-", ignore_cleanup_errors=True
            ) as folder:
                while self._graphs:
                    for name, weight in self._graphs.pop().weights.items():
                        Path(folder, name).write_bytes(weight.data)
                (path := Path(folder, "model.onnx")).write_bytes(model.SerializeToString())
                self._session = onnxruntime.InferenceSession(path, _options(), ["CPUExecutionProvider"])
                _empty_files(Path(folder))
        except OSError as error:
            raise CapacityError(
                f"int8 weights load through the temporary folder, which can't take them ({error.strerror}): "
                "free some room, set TMPDIR, or use precision exact"
            ) from error

    def _run(self, branch: NDArray[np.int64], first: Tensor, second: Tensor | None = None) -> Tensor:
        rows = first.numpy()
        feeds = {"first": rows, "second": rows if second is None else second.numpy(), "branch": branch}
        return torch.from_numpy(self._session.run(None, feeds)[0])

    def _choice(self, start: int, stop: int) -> GraphProto:
        if stop - start == 1:
            return self._graphs[start].finish()
        middle, graph = (start + stop) // 2, Graph()
        lower, upper = self._choice(start, middle), self._choice(middle, stop)
        graph.add("If", graph.add("Less", "branch", middle), then_branch=lower, else_branch=upper)
        return graph.finish()


def _empty_files(folder: Path) -> None:
    """The runtime now reads only its repacked weights, yet keeps these mapped, holding memory and disk."""
    for path in folder.iterdir():
        with suppress(PermissionError):  # Windows can't shorten a mapped file
            os.truncate(path, 0)


def _options() -> Any:
    _set_up_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3  # errors only
    options.enable_mem_pattern = False  # it would plan and keep buffers for every number of rows
    options.add_session_config_entry("session.use_env_allocators", "1")
    # Between runs the cores belong to torch's attention.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


@functools.cache
def _set_up_runtime() -> None:
    onnxruntime.disable_telemetry_events()
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR  # one for all sessions
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({}))
