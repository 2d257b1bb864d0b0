"""Modules of about `ops` ops for promotion or, with the work in a cluster, for resource lifting."""

_FLOAT = "tensor<f32>"
_HANDLE = "tensor<!tf_type.resource<tensor<f32>>>"
_CALL = 'config = "", config_proto = "", executor_type = ""'


def _bump(handle: str, name: str) -> str:
    return (
        f'%old{name} = "tf.ReadVariableOp"({handle}) : ({_HANDLE}) -> {_FLOAT}\n'
        f'%new{name} = "tf.Neg"(%old{name}) : ({_FLOAT}) -> {_FLOAT}\n'
        f'"tf.AssignVariableOp"({handle}, %new{name}) : ({_HANDLE}, {_FLOAT}) -> ()\n'
    )


def _module(variables: int, work: str, functions: str, is_cluster: bool) -> str:
    handles = "".join(f'%v{n} = "tf.VarHandleOp"() {{shared_name = "v{n}"}} : () -> {_HANDLE}\n' for n in range(variables))
    if is_cluster:
        work = f'"tf_device.cluster"() ({{\n{work}tf_device.return\n}}) : () -> ()\n'
    return f"func.func @main(%c: tensor<i1>) {{\n{handles}{work}return\n}}\n{functions}"


def one_variable(ops: int, is_cluster: bool = False) -> str:
    """One block that updates one variable again and again, now and then in a branch."""

    def branch(n: int) -> str:
        regions = f'{{\n{_bump("%v0", f"b{n}")}"tf.Yield"() : () -> ()\n}}, {{\n"tf.Yield"() : () -> ()\n}}'
        return f'"tf.IfRegion"(%c) ({regions}) {{is_stateless = false}} : (tensor<i1>) -> ()\n'

    return _module(1, "".join(_bump("%v0", str(n)) + branch(n) for n in range(ops // 9)), "", is_cluster)


def wide_loop(ops: int, is_cluster: bool = False) -> str:
    """One loop that updates thousands of variables."""
    count = ops // 4
    names, types = ", ".join(f"%v{n}" for n in range(count)), ", ".join([_HANDLE] * count)
    header = "%c: tensor<i1>, " + ", ".join(f"%v{n}: {_HANDLE}" for n in range(count))
    loop = (
        f'%r:{count + 1} = "tf.While"(%c, {names}) {{cond = @condition, body = @body, is_stateless = false}}'
        f" : (tensor<i1>, {types}) -> (tensor<i1>, {types})\n"
    )
    functions = (
        f"func.func private @condition({header}) -> tensor<i1> {{\nreturn %c : tensor<i1>\n}}\n"
        f"func.func private @body({header}) -> (tensor<i1>, {types}) {{\n"
        + "".join(_bump(f"%v{n}", str(n)) for n in range(count))
        + f"return %c, {names} : tensor<i1>, {types}\n}}\n"
    )
    return _module(count, loop, functions, is_cluster)


def call_chain(ops: int, is_cluster: bool = False) -> str:
    """Each function updates the variable, and passes it to the next."""
    depth = ops // 6

    def call(n: int) -> str:
        return f'"tf.StatefulPartitionedCall"(%v0) {{f = @level{n}, {_CALL}}} : ({_HANDLE}) -> ()\n' * (n < depth)

    levels = (f"func.func private @level{n}(%v0: {_HANDLE}) {{\n{_bump('%v0', '')}{call(n + 1)}return\n}}\n" for n in range(depth))
    return _module(1, call(0), "".join(levels), is_cluster)
