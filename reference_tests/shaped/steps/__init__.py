"""The steps of a signature that works row by row, or slips in one place. Importing a module registers its steps."""

from . import along_axis, combining, disguises, features, indexing, layers, layouts, loops, nesting  # noqa: F401
