"""Opens models on one thread that sleeps between frames."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from facelatch.numeric.arrays import Array

_hiding = threading.Lock()


@cache
def use_one_thread() -> None:
    """For the whole process. On arrays this small, BLAS's and OpenCV's workers only spin."""
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")


class OnnxModel:
    """An ONNX graph with one input."""

    def __init__(self, model: bytes) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        # Its arenas would hold on to 16 MB, and save no time.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        # Only kept for reloading on another provider, and it doubles the model's memory.
        self._session._model_bytes = None
        self._input = self._session.get_inputs()[0].name

    def __call__(self, values: Array) -> list[Array]:
        outputs: list[Array] = self._session.run(None, {self._input: values})
        return outputs


class LiteModel:
    """A TensorFlow Lite model with one square image input."""

    def __init__(self, model: bytes) -> None:
        self._interpreter = interpreter_class()(model_content=model, num_threads=1)
        with _native_chatter_hidden():
            self._interpreter.allocate_tensors()
        details = self._interpreter.get_input_details()[0]
        self.side = int(details["shape"][1])
        self._input = self._interpreter.tensor(details["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, rgb: Array, scale: float, offset: float = 0.0) -> list[Array]:
        """Run on 8-bit pixels, mapped to `pixel * scale + offset` straight into the input."""
        np.multiply(rgb, np.float32(scale), out=self._input()[0], dtype=np.float32)
        if offset:
            self._input()[0] += np.float32(offset)
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


def interpreter_class() -> Any:
    try:
        return import_module("ai_edge_litert.interpreter").Interpreter
    except ImportError:
        return import_module("tflite_runtime.interpreter").Interpreter


@contextmanager
def _native_chatter_hidden() -> Iterator[None]:
    """LiteRT announces its delegate on standard error, and has no setting against that."""
    with _hiding, Path(os.devnull).open("wb") as nowhere:
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
