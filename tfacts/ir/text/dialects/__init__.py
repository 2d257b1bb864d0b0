"""The custom forms of ops, one module for each dialect."""

from tfacts.ir.text.dialects import builtin, func, standard, tf_device, tf_executor, tfg, tfg_regions
from tfacts.ir.text.syntax import SyntaxTable

_DIALECTS = (builtin, func, standard, tf_device, tf_executor, tfg, tfg_regions)

SYNTAX = SyntaxTable({name: syntax for dialect in _DIALECTS for name, syntax in dialect.OPS.items()}, {"tfg": tfg.NODE})
