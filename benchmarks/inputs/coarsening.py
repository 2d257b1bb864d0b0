"""Inputs of any size for `tf-executor-tpu-v1-island-coarsening`."""


def many_clusters(count: int) -> str:
    """A graph of `count` TPU clusters, each of two one-op islands."""
    lines = ["func.func @main(%input: tensor<i32>) -> tensor<i32> {", "  %result = tf_executor.graph {"]
    for number in range(count):
        attributes = f'{{_replication_info = "cluster{number}", _xla_compile_device_type = "TPU"}}'
        for result, op, operand in (("square", "tf.Square", "%input"), ("sign", "tf.Sign", f"%square{number}")):
            lines.append(
                f'    %{result}{number}, %{result}{number}_done = tf_executor.island wraps "{op}"({operand})'
                f" {attributes} : (tensor<i32>) -> tensor<i32>"
            )
    fetched = f"%sign{count - 1}" if count else "%input"
    lines += [f"    tf_executor.fetch {fetched} : tensor<i32>", "  }", "  return %result : tensor<i32>", "}", ""]
    return "\n".join(lines)
