"""The updates that work element by element, as TensorFlow's CPU kernels compute them.

A formula is written as Python, and is never run as Python. A name is an operand of the op or an earlier result, and the
test of a conditional is an attribute. A call is an op. Each variable is assigned the last value of its name.
"""

from __future__ import annotations

import ast
from functools import cache

from tfacts.ir.core import Value
from tfacts.ir.types import element_type, is_resource
from tfacts.ops import lookup
from tfacts.rewriter.passes.decompose_resource_ops.builder import Builder

_SQUARES = "accum = accum + Square(grad) if update_slots else accum;"
_SHRINK = "var = Sign(var) * Maximum(Abs(var) - rate * Maximum(l1, 0), 0) / (1 + l2 * rate)"
_MOMENTS = """m += (grad - m) * (1 - beta1); v += (Square(grad) - v) * (1 - beta2)
rate = lr * Sqrt(1 - beta2_power) / (1 - beta1_power);"""
_MEAN_SQUARE = "ms += (Square(grad) - ms) * (1 - rho);"
_SIGNS = "m = m * beta + grad * (1 - beta); agreement = sign_decay * Sign(grad) * Sign(m);"
_FTRL = """before = Pow(accum, Neg(lr_power)); accum += Square(grad); after = Pow(accum, Neg(lr_power))
linear += step * lr - (after - before) * var if multiply_linear_by_lr else step - (after - before) / lr * var
limit = l1 * lr if multiply_linear_by_lr else l1
quadratic = after + 2 * l2 * lr if multiply_linear_by_lr else after / lr + 2 * l2
var = SelectV2(Greater(Abs(linear), limit), (limit * Sign(linear) - linear) / quadratic, 0)"""

FORMULAS = {
    "tf.AssignAddVariableOp": "resource += value",
    "tf.AssignSubVariableOp": "resource -= value",
    "tf.ResourceApplyAdaMax": """m += (grad - m) * (1 - beta1); v = Maximum(beta2 * v, Abs(grad))
        var -= lr / (1 - beta1_power) * (m / (v + epsilon))""",
    "tf.ResourceApplyAdadelta": """accum = accum * rho + Square(grad) * (1 - rho)
        step = Sqrt(accum_update + epsilon) * Rsqrt(accum + epsilon) * grad; var -= step * lr
        accum_update = accum_update * rho + Square(step) * (1 - rho)""",
    "tf.ResourceApplyAdagrad": _SQUARES + "var -= grad * lr * Rsqrt(accum)",
    "tf.ResourceApplyAdagradDA": """gradient_accumulator += grad; gradient_squared_accumulator += Square(grad)
        steps = Cast(global_step); excess = Maximum(Abs(gradient_accumulator) - steps * Maximum(l1, 0), 0)
        var = Neg(lr) * Sign(gradient_accumulator) * excess / (l2 * steps * lr + Sqrt(gradient_squared_accumulator))""",
    "tf.ResourceApplyAdagradV2": _SQUARES + "var -= grad * lr / (Sqrt(accum) + epsilon)",
    "tf.ResourceApplyAdam": _MOMENTS
    + "var -= (grad * (1 - beta1) + beta1 * m if use_nesterov else m) * rate / (Sqrt(v) + epsilon)",
    "tf.ResourceApplyAdamWithAmsgrad": _MOMENTS + "vhat = Maximum(vhat, v); var -= m * rate / (Sqrt(vhat) + epsilon)",
    "tf.ResourceApplyAddSign": _SIGNS + "var -= lr * (alpha + agreement) * grad",
    "tf.ResourceApplyCenteredRMSProp": _MEAN_SQUARE
    + "mg += (grad - mg) * (1 - rho); mom = mom * momentum + grad * lr / Sqrt(ms - Square(mg) + epsilon); var -= mom",
    "tf.ResourceApplyFtrl": "step = grad;" + _FTRL,
    "tf.ResourceApplyFtrlV2": "step = grad + 2 * l2_shrinkage * var;" + _FTRL,
    "tf.ResourceApplyGradientDescent": "var -= delta * alpha",
    "tf.ResourceApplyKerasMomentum": """accum = accum * momentum - grad * lr
        var += accum * momentum - grad * lr if use_nesterov else accum""",
    "tf.ResourceApplyMomentum": """accum = accum * momentum + grad
        var -= grad * lr + accum * momentum * lr if use_nesterov else accum * lr""",
    "tf.ResourceApplyPowerSign": _SIGNS + "var -= lr * Exp(logbase * agreement) * grad",
    "tf.ResourceApplyProximalAdagrad": "accum += Square(grad); rate = lr * Rsqrt(accum); var -= grad * rate;" + _SHRINK,
    "tf.ResourceApplyProximalGradientDescent": "rate = alpha; var -= delta * rate;" + _SHRINK,
    "tf.ResourceApplyRMSProp": _MEAN_SQUARE + "mom = mom * momentum + grad * lr / Sqrt(ms + epsilon); var -= mom",
}
_OPERATORS = {ast.Add: "AddV2", ast.Sub: "Sub", ast.Mult: "Mul", ast.Div: "RealDiv"}
_DEFAULTS = {"update_slots": "true"}  # The other attributes are false by default.
_WHOLE = ("value", "grad", "delta")  # These operands have the variable's shape, and all others are scalars.


@cache
def _statements(name: str) -> list[ast.stmt]:
    return ast.parse("\n".join(map(str.strip, FORMULAS[name].splitlines()))).body


def apply_formula(builder: Builder) -> None:
    info = lookup(builder.op.name)
    assert info is not None
    operands = {group.name: value for group, value in zip(info.operands, builder.op.operands, strict=True)}
    reads = {name: builder.read(value) for name, value in operands.items() if is_resource(value.type)}
    whole = [*reads.values(), *(operands[name] for name in _WHOLE if name in operands)]
    formula = _Formula(builder, operands | reads, whole)
    for statement in _statements(builder.op.name):
        formula.run(statement)
    for name, read in reads.items():
        if formula.names[name] is not read:
            builder.assign(operands[name], formula.names[name])


class _Formula:
    """A value is a scalar, or else it is `whole` and has the type of the first variable."""

    def __init__(self, builder: Builder, names: dict[str, Value], whole: list[Value]) -> None:
        self._builder = builder
        self.names = names
        self._whole = set(whole)
        self._whole_type = whole[0].type
        self._scalar_type = f"tensor<{builder.element}>"

    def run(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Assign([ast.Name(name)], value):
                self.names[name] = self._value(value)
            case ast.AugAssign(ast.Name(name) as target, operator, value):
                self.names[name] = self._value(ast.BinOp(target, operator, value))

    def _value(self, expression: ast.expr) -> Value:
        match expression:
            case ast.Name(name):
                return self.names[name]
            case ast.Constant(int(number)):
                text = f"({number}.0,0.0)" if self._builder.element.startswith("complex") else f"{number}.0"
                return self._builder.constant(text, self._scalar_type)
            case ast.IfExp(ast.Name(flag), if_true, if_false):
                is_set = self._builder.op.attributes.get(flag, _DEFAULTS.get(flag)) == "true"
                return self._value(if_true if is_set else if_false)
            case ast.BinOp(left, operator, right):
                return self._call(_OPERATORS[type(operator)], [left, right])
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, arguments)
        raise AssertionError(ast.unparse(expression))

    def _call(self, name: str, arguments: list[ast.expr]) -> Value:
        operands = [*map(self._value, arguments)]
        is_whole = not self._whole.isdisjoint(operands)
        type = self._whole_type if is_whole else self._scalar_type
        if name == "Greater":
            type = type.replace(element_type(type), "i1")
        result = self._builder.emit(name, type, *operands)
        if is_whole:
            self._whole.add(result)
        return result
