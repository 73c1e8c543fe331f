"""Writes float networks as TensorFlow Lite files, whose runtime is the quickest for them."""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated

from facelatch.numeric.arrays import Array
from facelatch_tools.networks.layers import Conv, quantise

schema: Any = schema_py_generated  # Generated code, with types that fit only its readers.

#: Kernels with more weights than this are stored in 8 bits, and the rest in 16.
_LARGE_KERNEL = 2**16


class LiteGraph:
    """A graph under construction. Tensors are numbers, and images are height x width x channel."""

    def __init__(self, side: int) -> None:
        self._tensors: list[Any] = []
        self._operators: list[Any] = []
        self._codes: list[int] = []
        self._buffers = [schema.BufferT()]
        self.input = self._tensor([1, side, side, 3])

    def conv(self, source: int, layer: Conv) -> int:
        """The convolution alone, without its PReLU."""
        _, side, _, channels = self._tensors[source].shape
        padding = schema.Padding.SAME if layer.padding else schema.Padding.VALID
        if layer.padding and layer.stride > 1:
            # With a stride, SAME would pad the far edges only.
            margins = self._constant(np.array([[0, 0], [1, 1], [1, 1], [0, 0]], np.int32))
            source = self._operator("PAD", [source, margins], [1, side + 2, side + 2, channels])
            padding = schema.Padding.VALID
        if layer.depthwise:
            name, options = "DEPTHWISE_CONV_2D", schema.DepthwiseConv2DOptionsT()
            options.depthMultiplier = 1
            weights = layer.weights.transpose(3, 1, 2, 0)
        else:
            name, options, weights = "CONV_2D", schema.Conv2DOptionsT(), layer.weights
        options.padding, options.strideW, options.strideH = padding, layer.stride, layer.stride
        side = (side + 2 * layer.padding - layer.weights.shape[1]) // layer.stride + 1
        inputs = [source, self._kernel(weights), self._constant(layer.bias.astype(np.float32))]
        return self._operator(name, inputs, [1, side, side, len(layer.bias)], options)

    def prelu(self, source: int, slopes: Array | None) -> int:
        if slopes is None:
            return source
        return self.apply("PRELU", source, self._constant(slopes.astype(np.float32)[None, None]))

    def unit(self, source: int, layer: Conv) -> int:
        return self.prelu(self.conv(source, layer), layer.slopes)

    def mean(self, source: int) -> int:
        """Each channel's average over the image."""
        _, side, _, channels = self._tensors[source].shape
        options = schema.Pool2DOptionsT()
        options.padding = schema.Padding.VALID
        options.filterWidth = options.filterHeight = options.strideW = options.strideH = side
        return self._operator("AVERAGE_POOL_2D", [source], [1, 1, 1, channels], options)

    def apply(self, name: str, *sources: int) -> int:
        """An operator that works element by element, such as ADD or RELU."""
        kind = {"ADD": schema.AddOptionsT, "MUL": schema.MulOptionsT}.get(name)
        return self._operator(name, list(sources), self._tensors[sources[0]].shape, kind and kind())

    def to_bytes(self, *outputs: int) -> bytes:
        graph = schema.SubGraphT()
        graph.tensors, graph.operators = self._tensors, self._operators
        graph.inputs, graph.outputs = [self.input], list(outputs)
        model = schema.ModelT()
        model.version, model.subgraphs, model.buffers = 3, [graph], self._buffers
        model.operatorCodes = [schema.OperatorCodeT() for _ in self._codes]
        for entry, code in zip(model.operatorCodes, self._codes, strict=True):
            entry.builtinCode = entry.deprecatedBuiltinCode = code
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())

    def _kernel(self, weights: Array) -> int:
        """Small on disk; the runtime turns it into floats once, on loading."""
        if weights.size > _LARGE_KERNEL:
            integers, steps = quantise(weights, 127)
            stored = self._constant(integers)
            scales = self._tensors[stored].quantization = schema.QuantizationParametersT()
            scales.scale, scales.zeroPoint = steps.astype(np.float32), [0] * len(steps)
        else:
            stored = self._constant(weights.astype(np.float16))
        return self.apply("DEQUANTIZE", stored)

    def _constant(self, values: Array) -> int:
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(values.tobytes(), np.uint8)
        self._buffers.append(buffer)
        index = self._tensor(list(values.shape))
        self._tensors[index].type = getattr(schema.TensorType, values.dtype.name.upper())
        self._tensors[index].buffer = len(self._buffers) - 1
        return index

    def _tensor(self, shape: list[int]) -> int:
        tensor = schema.TensorT()
        tensor.shape, tensor.name = shape, str(len(self._tensors))
        self._tensors.append(tensor)
        return len(self._tensors) - 1

    def _operator(self, name: str, inputs: list[int], shape: list[int], options: Any = None) -> int:
        code = getattr(schema.BuiltinOperator, name)
        if code not in self._codes:
            self._codes.append(code)
        output = self._tensor(shape)
        operator = schema.OperatorT()
        operator.opcodeIndex = self._codes.index(code)
        operator.inputs, operator.outputs = inputs, [output]
        if options:
            kind = type(options).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            operator.builtinOptions = options
        self._operators.append(operator)
        return output
