"""Which files we read: languages by their extensions, and the manifests that describe projects."""

from __future__ import annotations

import re

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import language_group
from lsp_indexer_servers import config
from lsp_indexer_servers.errors import SetupError


def _table(**languages: str) -> dict[str, str]:
    return {extension: name for name, extensions in languages.items() for extension in extensions.split()}


GRAMMARS = _table(
    python="py pyi pyw",
    go="go",
    typescript="ts tsx mts cts",
    javascript="js jsx mjs cjs",
    vue="vue",
    ruby="rb rake gemspec ru",
    lua="lua",
    rust="rs",
)
# Not read, but able to call code that is. Each such file is a `skipped` node, and a gap for the names that it holds.
BYSTANDERS = _table(svelte="svelte", astro="astro", cython="pyx", erb="erb haml slim jbuilder")
# Only counted, unless a server is configured for them.
OTHERS = _table(
    c="c h",
    cpp="cc cpp cxx c++ hh hpp hxx ipp",
    java="java",
    kotlin="kt kts",
    scala="scala",
    groovy="groovy",
    clojure="clj cljs cljc",
    csharp="cs",
    fsharp="fs",
    visualbasic="vb",
    swift="swift",
    objectivec="m mm",
    dart="dart",
    php="php",
    perl="pl pm",
    elixir="ex exs",
    erlang="erl",
    haskell="hs",
    ocaml="ml",
    elm="elm",
    zig="zig",
    nim="nim",
    julia="jl",
    r="r",
    fortran="f90 f95",
    cuda="cu",
    solidity="sol",
    coffeescript="coffee",
    notebook="ipynb",
    shell="sh bash ps1",
    gherkin="feature",
    robot="robot",
)

# These are asked about, and counted in coverage, unless the `languages` setting says otherwise. The rest are asked
# about only where their server is present.
CORE = ("python", "go", "typescript", "javascript", "vue")

# The files that describe a project, and so can change what a name means.
_MANIFESTS = {
    "python": re.compile(r"pyproject\.toml|setup\.cfg|pyrightconfig\.json|\.?pytest\.(ini|toml)|tox\.ini"),
    "go": re.compile(r"go\.(mod|sum|work)"),
    "typescript": re.compile(
        r"package\.json|([tj]sconfig|jest)[^/]*\.json|pnpm-workspace\.yaml|\.mocharc\.(jsonc?|ya?ml)"
    ),
    "rust": re.compile(r"Cargo\.(toml|lock)|\.?rust-analyzer\.toml"),
    "ruby": re.compile(r"Gemfile(\.lock)?"),
}


_SCRIPT = re.compile(r"((.*/)?(s?bin|cgi-bin|libexec|scripts?|tools?|hooks|commands)/([^/]*/)?)?[^./]+")
_INTERPRETER = re.compile(
    r"#!.*?\b(?:(?P<python>python[\d.]*|uv run)|(?P<typescript>tsx|ts-node|bun|deno)|(?P<javascript>node|nodejs))\s"
)
_OUR_PAGE = '<meta name="generator" content="lsp-indexer">'
_TEMPLATE = re.compile(
    r".*\.(html?|xhtml|jinja2?|j2|djhtml|tmpl|tpl|gohtml|gotmpl|gotxt)|"
    r"(.*/)?(templates?|jinja2)/.*\.(txt|xml|md|rst|json|ya?ml|toml|ini|conf|cfg|csv|css|svg|sql|eml|email|mjml|tex|ics)"
)


def may_be_script(path: str) -> bool:
    """Whether it has no ending, and lies where programs are kept."""
    return _SCRIPT.fullmatch(path) is not None


def language_of_script(head: str) -> str | None:
    found = _INTERPRETER.match(head)
    return found.lastgroup if found else None


def may_be_template(path: str) -> bool:
    return _TEMPLATE.fullmatch(path) is not None


def is_template(text: str) -> bool:
    """Of a file that may be one by its name. Our own offline page can quote anything."""
    has_syntax = ("{{" in text and "}}" in text) or ("{%" in text and "%}" in text)
    return has_syntax and _OUR_PAGE not in text[:1000]


def known_servers() -> dict[str, config.ServerConfig]:
    try:
        servers = config.load_all(GRAMMARS)
    except SetupError as error:
        raise IndexerError("config", str(error), error.hint) from None
    for server in servers.values():
        if taken := BYSTANDERS.keys() & server.extensions or {server.language} & {*BYSTANDERS.values()}:
            message = (
                f"The server {server.name} cannot take {min(taken)} files: their calls to other code would be lost."
            )
            raise IndexerError("config", message, f"Remove that from {server.name}.toml; such files stay gaps.")
    return {name: server._replace(language=language_group(server.language)) for name, server in servers.items()}


def extensions() -> dict[str, str]:
    """The language of each extension that is indexed. The user's own servers have the last word."""
    table = GRAMMARS | BYSTANDERS
    for server in sorted(known_servers().values(), key=lambda server: server.own):
        for extension in server.extensions:
            usual = GRAMMARS.get(extension) or OTHERS.get(extension, "")
            table[extension] = usual if language_group(usual) == server.language else server.language
    return table


def language_of(path: str, table: dict[str, str]) -> str | None:
    stem, _, extension = path.rpartition(".")
    return table.get(extension) if stem else None


def may_be_input(path: str, table: dict[str, str]) -> bool:
    return bool(language_of(path, table) or manifest_of(path) or may_be_template(path) or may_be_script(path))


def manifest_of(path: str) -> str | None:
    """The language group whose project this file describes."""
    name = path.rpartition("/")[2]
    return next((group for group, pattern in _MANIFESTS.items() if pattern.fullmatch(name)), None)
