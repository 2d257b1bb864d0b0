"""What is known of each op: its signature, its properties and its effects."""

from tfacts.ops.table import Effect, Group, OpInfo, group_sizes, lookup

__all__ = ["Effect", "Group", "OpInfo", "group_sizes", "lookup"]
