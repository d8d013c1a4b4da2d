"""Keeps some copies in step with their originals after their request has ended.

So `stack.items.append(1)` in the tests changes the solution's list, and a list that they gave to a
constructor changes when a method sorts it. Both ends keep and drop the same graphs at the same time.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from judge_graph import Graph, Table

MAX_GRAPHS = 4
MAX_WEIGHT = 4000
"""The limits for each kind of request, since every message looks at all that is kept."""


class Links:
    """The graphs of the latest requests whose data is likely to stay in use at both ends."""

    def __init__(self) -> None:
        self._kept: dict[str, list[Graph]] = {}

    def keep(self, operation: str, graph: Graph) -> None:
        if graph.weight() <= MAX_WEIGHT:
            self._kept.setdefault(operation, []).append(graph)
            self._trim()

    def write_changes(self) -> list[Table]:
        tables = [graph.write(()) for graph in self._graphs()]
        self._trim()
        return tables

    def read_changes(self, tables: list[Table]) -> None:
        for graph, table in zip(self._graphs(), tables, strict=True):
            graph.read(table)
        self._trim()

    def _graphs(self) -> list[Graph]:
        return [graph for graphs in self._kept.values() for graph in graphs]

    def _trim(self) -> None:
        for graphs in self._kept.values():
            del graphs[:-MAX_GRAPHS]
            while sum(graph.weight() for graph in graphs) > MAX_WEIGHT:
                del graphs[0]
