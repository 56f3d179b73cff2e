"""Random ONNX graphs, converted through chains of formats and judged by the runtimes."""
