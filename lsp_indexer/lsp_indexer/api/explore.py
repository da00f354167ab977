"""The methods of `Index` that find and describe code. Each imports its work late."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Unpack

from lsp_indexer_graph.drift import Drift, stale_count
from lsp_indexer_graph.explore import reports as r
from lsp_indexer_graph.reports import Answer, answer, capped, cut
from lsp_indexer_graph.view import View

from ..project import settings
from .opened import LIMIT, OpenedIndex
from .parameters import Depth, File, Limit, Symbol, Target, Where
from .registry import Lane, Needs, Param, Profile, Sizing, Tool, Topic, query
from .text import explore as text

if TYPE_CHECKING:
    from lsp_indexer_graph.explore.scope import Filters

FEW = 10


Embeddings = Annotated[bool, Param("Use the `vector` extra, if it is installed.", in_tool=None)]
Mode = Annotated[
    str,
    Param(
        "What to match; text is literal.", "MODE", choices=("hybrid", "symbol", "signature", "text"), rare=("vector",)
    ),
]
Edges = Annotated[
    Sequence[str],
    Param("Of calls, references, imports, extends, overrides, contains; with commas.", "KIND", ("--edge",)),
]
Fields = Annotated[bool, Param("Include fields.")]
Budget = Annotated[int, Param("Drop the least central symbols to fit; 0 for no limit.", "N", sizing=Sizing.BUDGET)]


class Exploring(OpenedIndex):
    def _filters(self, view: View, where: Where) -> Filters:
        from lsp_indexer_graph.explore.scope import Filters

        filters = Filters(**where)
        return filters._replace(path=self._rooted(view, filters.path)).checked(view)

    @query(
        Topic.FIND,
        text.search,
        Tool(
            "Find code by name, by words from its docs or body, or by an error message, in place of grep. Check "
            "`confidence`.",
            Profile.DEFAULT,
            lane=Lane.SEARCH,
            omit=("language", "public_only"),
            requires=("query",),
        ),
        free_text=True,
    )
    def search(
        self,
        query: Annotated[str, Param("A name, or a few words.", "QUERY")] = "",
        *,
        mode: Mode = "hybrid",
        embeddings: Embeddings = True,
        limit: Limit = FEW,
        **where: Unpack[Where],
    ) -> Answer[r.Search]:
        """Find symbols by name, signature, doc, body or meaning, or find literal text."""
        from ..explore import reading, searching

        words = query.encode("utf-8", "replace").decode()
        if mode == "text":
            return self._ask(
                lambda v, drift: reading.find_text(self._tree(), v, drift, words, self._filters(v, where), limit)
            )
        return self._ask(
            lambda v, drift: searching.ranked_search(
                self._storage, v, drift, self._lines(v, drift), words, mode, self._filters(v, where), embeddings, limit
            )
        )

    @query(
        Topic.FIND,
        text.explain,
        Tool(
            "For a question in words: a search, and the context of its best hits, in one call. Check `confidence`.",
            lane=Lane.SEARCH,
            requires=("question",),
        ),
        free_text=True,
    )
    def explain(
        self,
        question: Annotated[str, Param("The question.", "QUERY", in_tool="query")] = "",
        *,
        embeddings: Embeddings = True,
        limit: Annotated[int, Param("The most hits to describe, and entries in a list; 0 for all.", "N")] = 5,
        **where: Unpack[Where],
    ) -> Answer[r.Explanation]:
        """Search, then describe the best hits and their neighbours."""
        from lsp_indexer_graph.explore.reports import Explanation

        found = self.search(question, embeddings=embeddings, limit=limit, **where)
        best = found.result["hits"][: len(found.result["recommended_reads"])]
        around = self.context(*(hit["id"] for hit in best), limit=limit)
        result = Explanation(**found.result, **around.result)
        return Answer(result, [*found.gaps, *around.gaps], found.gaps_total + around.gaps_total, found.stale)

    @query(
        Topic.FIND,
        text.symbols,
        Tool(
            "Where a name is defined, or what is at file:line. Use it to tell definitions of one name apart; check "
            "`symbols_total`."
        ),
    )
    def symbol(self, name: Symbol, *, limit: Limit = LIMIT, **where: Unpack[Where]) -> Answer[r.Symbols]:
        """Where a name is defined, or what is at file:line."""
        from lsp_indexer_graph.explore.reports import Symbols
        from lsp_indexer_graph.explore.scope import described, unread
        from lsp_indexer_graph.queries.lookup import matches

        def find(view: View, drift: Drift | None) -> Answer[Symbols]:
            filters = self._filters(view, where)
            nodes = matches(view, self._rooted(view, name)) or [self._node(view, name)]  # which says what is similar
            found = [
                described(node, whole_doc=len(nodes) == 1) for node in nodes if filters.allows(node) or not any(filters)
            ]
            gaps = [*cut("symbols", len(found), limit), *unread(view, drift, filters)]
            return answer(
                Symbols(symbols=capped(found, limit), symbols_total=len(found)), gaps, stale_count(drift), limit
            )

        return self._ask(find)

    @query(
        Topic.UNDERSTAND,
        text.context,
        Tool(
            "A symbol or file: signature, doc, members, and the first callers, callees and tests. Check `complete`.",
            Profile.DEFAULT,
        ),
        aliases=["describe"],
    )
    def context(self, *targets: Target, limit: Limit = FEW) -> Answer[r.Contexts]:
        """A symbol's signature, doc, callers, callees, tests and notes; a file's outline and ties."""
        from lsp_indexer_graph.explore.describe import context

        return self._ask(
            lambda v, drift: context(v, drift, self._nodes(v, targets), lambda ids: self._notes(v, ids), limit)
        )

    @query(
        Topic.UNDERSTAND,
        text.outline,
        Tool("A file's symbols with lines and signatures, in place of reading it. Check `stale`."),
        omit=["path", "language"],
    )
    def outline(
        self, *files: File, fields: Fields = False, limit: Limit = 0, **where: Unpack[Where]
    ) -> Answer[r.Outlines]:
        """The symbols of files, with their lines and signatures."""
        from lsp_indexer_graph.explore.describe import outline

        return self._ask(
            lambda v, drift: outline(v, drift, self._nodes(v, files), self._filters(v, where), limit, fields=fields)
        )

    @query(
        Topic.UNDERSTAND,
        text.source,
        Tool(
            "Read one symbol's code as it is on disk now, in place of its whole file. If the reply has `next`, the "
            "text was cut.",
            Profile.DEFAULT,
            Needs.SOURCE,
        ),
    )
    def source(
        self, *symbols: Target, collapse: Annotated[bool, Param("Fold the bodies of functions.")] = False
    ) -> Answer[r.Sources]:
        """The text of symbols, as it is on disk now."""
        from ..explore import reading

        return self._ask(
            lambda view, drift: reading.source(self._tree(), view, drift, self._nodes(view, symbols), collapse)
        )

    @query(
        Topic.UNDERSTAND,
        text.tokens,
        Tool(
            "Before reading something large: what it would cost. Check `cheaper` for other ways.",
            needs=Needs.SOURCE,
            paged=False,
        ),
    )
    def tokens(self, target: Target) -> Answer[r.Tokens]:
        """What reading something would cost, and the cheaper ways."""
        from ..explore import reading

        return self._ask(lambda view, drift: reading.cost(self._tree(), view, drift, self._node(view, target)))

    @query(
        Topic.UNDERSTAND,
        text.deps,
        Tool(
            "Before moving or deleting a file: what depends on it, and what it needs. Check `deletion` and `complete`."
        ),
    )
    def deps(self, file: File, *, limit: Limit = LIMIT) -> Answer[r.Deps]:
        """What depends on a file and what it depends on, with evidence."""
        from lsp_indexer_graph.explore.describe import deps

        return self._ask(lambda view, drift: deps(view, drift, self._node(view, file), limit))

    @query(
        Topic.UNDERSTAND,
        text.traverse,
        Tool(
            "Walk any kinds of edge from a symbol, such as a class hierarchy. Check `complete` for where the walk was "
            "cut."
        ),
    )
    def traverse(
        self,
        symbol: Symbol,
        *,
        direction: Annotated[str, Param("Which way to follow edges.", "WAY", choices=("in", "out", "both"))] = "out",
        edges: Edges = ("calls",),
        depth: Depth = 2,
        limit: Limit = LIMIT,
        **where: Unpack[Where],
    ) -> Answer[r.Traversal]:
        """Walk the graph from a symbol, along any kinds of edge."""
        from lsp_indexer_graph.explore.describe import traverse

        return self._ask(
            lambda v, drift: traverse(
                v, drift, self._node(v, symbol), direction, edges, depth, self._filters(v, where), limit
            )
        )

    @query(
        Topic.ORIENT,
        text.code_map,
        Tool(
            "Start here in unfamiliar code: the entry points, central symbols and files of the project or of `path`.",
            Profile.DEFAULT,
            omit=("language", "kind"),
        ),
    )
    def map(
        self,
        *,
        detail: Annotated[
            str, Param("How much to show.", "LEVEL", choices=("tree", "summary", "signatures"))
        ] = "summary",
        max_tokens: Budget = 0,
        fields: Fields = False,
        as_json: bool = False,
        **where: Unpack[Where],
    ) -> Answer[r.CodeMap]:
        """A static map of the code. With only public symbols, it is the API surface."""
        from lsp_indexer_graph.explore.code_map import code_map

        return self._ask(
            lambda view, drift: code_map(
                view, drift, self._filters(view, where), detail, max_tokens, as_json, fields=fields
            )
        )

    @query(
        Topic.ORIENT,
        text.architecture,
        Tool(
            "For an overview: subsystems, the links and cycles between them, and what to read first. Check `complete`."
        ),
        omit=["kind", "public_only"],
    )
    def architecture(self, *, limit: Limit = 20, **where: Unpack[Where]) -> Answer[r.Architecture]:
        """Subsystems, the links and cycles between them, and what to read first."""
        from lsp_indexer_graph.explore.overview import architecture

        return self._ask(lambda view, drift: architecture(view, drift, self._filters(view, where), limit))

    @query(
        Topic.ORIENT,
        text.hotspots,
        Tool("The code that most depends on, where a change needs most care. Check `complete`."),
    )
    def hotspots(self, *, fields: Fields = False, limit: Limit = 20, **where: Unpack[Where]) -> Answer[r.Hotspots]:
        """The code that most depends on."""
        from lsp_indexer_graph.explore.overview import hotspots

        return self._ask(lambda view, drift: hotspots(view, drift, self._filters(view, where), limit, fields=fields))

    @query(
        Topic.ORIENT,
        text.orphans,
        Tool("When cleaning up: symbols that nothing here uses and no gap might reach. Check `public` and `complete`."),
    )
    def orphans(self, *, fields: Fields = False, limit: Limit = LIMIT, **where: Unpack[Where]) -> Answer[r.Orphans]:
        """Dead code: no entry point, test or public API reaches it, and no gap might."""
        from lsp_indexer_graph.explore.orphans import orphans

        keep = dict(settings.load(self._state.root).keep) if self._state else {}
        return self._ask(lambda v, drift: orphans(v, drift, self._filters(v, where), keep, limit, fields=fields))
