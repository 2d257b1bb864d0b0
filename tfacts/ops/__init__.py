"""What is known of each op: its signature, its properties, its effects, its traits and its kernels."""

from tfacts.ops.table import Effect, Group, OpInfo, group_sizes, lookup, traits

__all__ = ["Effect", "Group", "OpInfo", "group_sizes", "lookup", "traits"]
