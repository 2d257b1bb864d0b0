"""Variables and tables. Each can be read as a 3 x 3 matrix of floats, and most can be updated with one."""

import numpy as np
import tensorflow as tf

v1, raw = tf.compat.v1, tf.raw_ops
WORDS = [b"", b"a", b"b", b"c", b"d"]
DTYPES = ["float32"] * 7 + ["float64", "half", "int32", "int64", "bool", "string"]


def matrix(random):
    """Quarters, on which most arithmetic is exact."""
    return np.array([random.randint(-6, 8) / 4 for _ in range(9)], np.float32).reshape(3, 3)


def weights(random, dtype):
    """Some are singular, hold zeros or spell no number, so that ops fail on them."""
    values, is_awkward = matrix(random), random.random() < 0.4
    if is_awkward:
        values[random.randrange(3)] = 0
    else:
        values += 5 * np.eye(3, dtype=np.float32)
    if dtype == tf.string:
        return np.array([[str(each).encode() if each else b"none" for each in row] for row in values], object)
    return values.astype(dtype.as_numpy_dtype)


def to_float(tensor):
    return tf.cast(tf.strings.length(tensor) if tensor.dtype.base_dtype == tf.string else tensor, tf.float32)


def from_float(tensor, dtype):
    if dtype.is_floating:
        return tf.cast(tensor, dtype)
    # The offset keeps round values away from the step, where a rounding error would change the result.
    whole = tf.cast(tf.clip_by_value(tensor, -50.0, 50.0) + 0.137, tf.int32)
    return tf.strings.as_string(whole) if dtype == tf.string else tf.cast(whole, dtype)


def spread(tensor):
    """A matrix from a scalar or a row."""
    return to_float(tensor) + np.arange(9, dtype=np.float32).reshape(3, 3) / 4


class Variable:
    def __init__(self, variable):
        self.variable, self.dtype = variable, variable.dtype.base_dtype
        self.is_reference = not hasattr(variable, "handle")
        self.may_change_shape = False
        self.tensor = variable.op.outputs[0] if self.is_reference else variable.handle

    def whole(self, scope):
        if not self.is_reference:
            return self.variable.read_value()
        # The snapshot waits for nothing, so after an update it would be a race.
        if not scope.follows_effect and scope.random.random() < 0.6:
            return self.variable.value()
        return self.variable.read_value()

    def read(self, scope):
        source = self.tensor if self.is_reference else self.variable
        by_rows = ["gather", "gather", "row"] * (6 if scope.draft.is_sparse else 1)
        match scope.choose("read", ["whole"] * 6 + ["direct", *by_rows]):
            case "gather":
                kinds = ["int32", "int64", "int16", "int16"] if self.is_reference else ["int32", "int64"]
                return to_float(tf.gather(source, tf.cast(scope.ids(), scope.choose("indices", kinds))))
            case "row":
                return spread(source[scope.ids()[0] if scope.inputs else 1])
            case "direct":
                return to_float(tf.transpose(source))
        return to_float(self.whole(scope))

    def update(self, scope, value):
        kinds = ["assign", "assign-rows", "scatter_update", "assign-slice"]
        if self.dtype not in (tf.bool, tf.string):
            kinds += ["assign_add", "assign_add", "assign_sub", "scatter_add"]
        if self.dtype.is_floating:
            kinds += ["descent", "in-place"] + ([] if tf.inside_function() else ["momentum", "sparse-momentum"])
        if self.is_reference:
            kinds += ["assign-rows", "assign-rows-unvalidated"]
        if scope.draft.is_sparse:
            kinds = [each for each in kinds if each.startswith(("scatter", "sparse"))]
        value = from_float(value, self.dtype)
        match kind := scope.choose("update", kinds):
            case "assign" | "assign_add" | "assign_sub":
                return getattr(v1, kind)(self.variable, value)
            case "assign-rows" | "assign-rows-unvalidated":
                rows, validates = value[: scope.inputs["rows"]], kind == "assign-rows"
                self.may_change_shape |= not validates
                if self.is_reference:
                    return v1.assign(self.variable, rows, validate_shape=validates)
                return raw.AssignVariableOp(resource=self.tensor, value=rows, validate_shape=True)
            case "scatter_update" | "scatter_add":
                return getattr(v1, kind)(self.variable, scope.ids()[:1], value[:1])
            case "assign-slice":
                return self.variable[1].assign(value[0])
            case "in-place":
                return raw.InplaceAdd(x=self.variable.read_value(), i=[0], v=value[:1])
            case "descent":
                step = {"var": self.tensor, "alpha": tf.constant(0.25, self.dtype), "delta": value}
                return (raw.ApplyGradientDescent if self.is_reference else raw.ResourceApplyGradientDescent)(**step)
        gradient = value if kind == "momentum" else tf.IndexedSlices(value[:1], scope.ids()[:1])
        return v1.train.MomentumOptimizer(0.25, 0.5).apply_gradients([(gradient, self.variable)])


class Handles:
    """One resource variable that several `VarHandleOp`s name. It is read through one and written through another."""

    is_reference = False

    def __init__(self, handles):
        self.handles = handles

    def read(self, scope):
        return raw.ReadVariableOp(resource=self.handles[0], dtype=tf.float32)

    def update(self, scope, value):
        return raw.AssignAddVariableOp(resource=self.handles[-1], value=value)


class Table:
    is_reference = False

    def __init__(self, table):
        self.table = table

    def read(self, scope):
        match scope.choose("table-use", ["lookup", "lookup", "size", "export"]):
            case "size":
                return spread(self.table.size())
            case "export":
                return spread(tf.reduce_sum(self.table.export()[1]))
        return spread(self.table.lookup(scope.words()))


class MutableTable(Table):
    def update(self, scope, value):
        if scope.choose("update", ["insert", "insert", "remove"]) == "remove":
            return self.table.remove(scope.words()[:1])
        return self.table.insert(scope.words()[:1], value[0, :1])


class File:
    """A file that changes between requests. A variable holds its path."""

    def __init__(self, path):
        self.path, self.is_reference = path, path.is_reference

    def read(self, scope):
        return spread(tf.strings.to_number(tf.io.read_file(self.path.whole(scope))))


def new_table(draft, name):
    """Gives the table, and a function that makes the op that fills it."""
    keys = draft.random.sample(WORDS, 3)
    values = tf.constant(matrix(draft.random)[0] + 3)
    kind = draft.choose("table", ["static", "static", "vocabulary", "mutable", "mutable", "mutable-saved"])
    if kind.startswith("mutable"):
        is_saved = kind == "mutable-saved" or tf.executing_eagerly()
        mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, -1.0, name=name, checkpoint=is_saved)
        return MutableTable(mutable), lambda: mutable.insert(keys, values)
    if kind == "static":
        initializer = tf.lookup.KeyValueTensorInitializer(keys, values)
    else:
        file = draft.folder.with_name(f"{name}.txt")
        file.write_bytes(b"\n".join(filter(None, keys)))
        columns = tf.lookup.TextFileIndex
        initializer = tf.lookup.TextFileInitializer(
            str(file), tf.string, columns.WHOLE_LINE, tf.int64, columns.LINE_NUMBER
        )
    static = v1.lookup.StaticHashTable(initializer, -1, name=name)
    return Table(static), lambda: static.initializer
