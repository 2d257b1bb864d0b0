"""Work for resource lifting and promotion: two layers, and modules of about `ops` ops."""

from inputs.layers import FLOAT, HANDLE

_CALL = 'config = "", config_proto = "", executor_type = ""'


def _bump(handle: str, name: str) -> str:
    return (
        f'%old{name} = "tf.ReadVariableOp"({handle}) : ({HANDLE}) -> {FLOAT}\n'
        f'%new{name} = "tf.Neg"(%old{name}) : ({FLOAT}) -> {FLOAT}\n'
        f'"tf.AssignVariableOp"({handle}, %new{name}) : ({HANDLE}, {FLOAT}) -> ()\n'
    )


def _maybe_bump(condition: str, handle: str, name: str) -> str:
    regions = f'{{\n{_bump(handle, name)}"tf.Yield"() : () -> ()\n}}, {{\n"tf.Yield"() : () -> ()\n}}'
    return f'"tf.IfRegion"({condition}) ({regions}) {{is_stateless = false}} : (tensor<i1>) -> ()\n'


def _handle(n: int) -> str:
    return f'%v{n} = "tf.VarHandleOp"() {{shared_name = "v{n}"}} : () -> {HANDLE}\n'


def _update(n: int, previous: int | None, result: str) -> str:
    given = "%x" if previous is None else f"%y{previous}"
    return (
        f'%p{n} = "tf.Const"() {{value = dense<true> : tensor<i1>}} : () -> tensor<i1>\n'
        f'"tf.AssignVariableOp"(%v{n}, {given}) : ({HANDLE}, {FLOAT}) -> ()\n'
        + _maybe_bump(f"%p{n}", f"%v{n}", str(n))
        + f'{result} = "tf.ReadVariableOp"(%v{n}) : ({HANDLE}) -> {FLOAT}\n'
    )


def layer(n: int, previous: int | None) -> str:
    """A variable is assigned, perhaps updated, and read."""
    return _handle(n) + _update(n, previous, f"%y{n}")


def cluster_layer(n: int, previous: int | None) -> str:
    inside = f"{_update(n, previous, '%read')}tf_device.return %read : {FLOAT}\n"
    return f'{_handle(n)}%y{n} = "tf_device.cluster"() ({{\n{inside}}}) : () -> {FLOAT}\n'


def _module(variables: int, work: str, functions: str) -> str:
    handles = "".join(map(_handle, range(variables)))
    return f"func.func @main(%c: tensor<i1>) {{\n{handles}{work}return\n}}\n{functions}"


def one_variable(ops: int) -> str:
    """One block that updates one variable again and again, now and then in a branch."""
    return _module(1, "".join(_bump("%v0", str(n)) + _maybe_bump("%c", "%v0", f"b{n}") for n in range(ops // 9)), "")


def wide_loop(ops: int) -> str:
    """One loop that updates thousands of variables."""
    count = ops // 4
    names, types = ", ".join(f"%v{n}" for n in range(count)), ", ".join([HANDLE] * count)
    header = "%c: tensor<i1>, " + ", ".join(f"%v{n}: {HANDLE}" for n in range(count))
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
    return _module(count, loop, functions)


def call_chain(ops: int) -> str:
    """Each function updates the variable, and passes it to the next."""
    depth = ops // 6

    def call(n: int) -> str:
        return f'"tf.StatefulPartitionedCall"(%v0) {{f = @level{n}, {_CALL}}} : ({HANDLE}) -> ()\n' * (n < depth)

    levels = (
        f"func.func private @level{n}(%v0: {HANDLE}) {{\n{_bump('%v0', '')}{call(n + 1)}return\n}}\n"
        for n in range(depth)
    )
    return _module(1, call(0), "".join(levels))
