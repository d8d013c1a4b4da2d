"""Batches, replays and evaluations on a Ray cluster. No node needs another's files."""

from fumehood.ray._cluster import Cluster

__all__ = ["Cluster"]
