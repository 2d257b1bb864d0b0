"""Small releases of a model, to compare."""

from graphs import const, meta_graph, node, shape, signature


def placeholder(name, dtype="FLOAT", sizes=(-1, 3)):
    return node(name, "Placeholder", dtype=f"type: DT_{dtype}", **({} if sizes is None else {"shape": shape(*sizes)}))


def echo(inputs=("x",), outputs=("y",), dtype="FLOAT", sizes=(-1, 3), names=("serving_default",), rest="", tag="serve"):
    """Each output is a copy of the first input."""
    graph = "".join(placeholder(f"in{index}", dtype, sizes) for index in range(len(inputs)))
    graph += node("out", "Identity", "in0", T=f"type: DT_{dtype}")
    fed = {key: (f"in{index}:0", dtype, sizes) for index, key in enumerate(inputs)}
    fetched = dict.fromkeys(outputs, ("out:0", dtype, sizes))
    return meta_graph(graph, "".join(signature(name, fed, fetched, rest) for name in names), tag)


def computing(graph, sizes=(-1, 3), declared=None, dtype="FLOAT", rest=""):
    """`graph` computes `y` from `x`."""
    ports = signature("serving_default", {"x": ("x:0", "FLOAT", sizes)}, {"y": ("y:0", dtype, declared)})
    return meta_graph(placeholder("x", sizes=sizes) + graph, ports + rest)


def parsing(**features):
    """Each feature is its dtype, its shape or None if it is sparse, and whether it has a default."""
    dense = {name: each for name, each in features.items() if each[1] is not None}
    sparse = {name: each for name, each in features.items() if each[1] is None}
    graph = placeholder("examples", "STRING", [-1]) + const("names", "", "STRING", [0])
    graph += "".join(const(name, f'string_val: "{name}"', "STRING") for name in features)
    graph += "".join(
        const(f"{name}_default", "", dtype, sizes if has_default else [0])
        for name, (dtype, sizes, has_default) in dense.items()
    )

    def types(group):
        return "list {{ {} }}".format(" ".join(f"type: DT_{each[0]}" for each in group.values()))

    graph += node(
        "parse",
        "ParseExample",
        *("examples", "names", *sparse, *dense, *(f"{name}_default" for name in dense)),
        Nsparse=f"i: {len(sparse)}",
        Ndense=f"i: {len(dense)}",
        sparse_types=types(sparse),
        Tdense=types(dense),
        dense_shapes="list {{ {} }}".format(" ".join(shape(*each[1]) for each in dense.values())),
    )
    graph += node("y", "Identity", "examples", "^parse", T="type: DT_STRING")
    return meta_graph(graph, signature("serving_default", {"in": ("examples:0", "STRING", [-1])}, {"y": "y:0"}))
