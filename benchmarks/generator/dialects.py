"""How each language lays out files, and spells imports, assignments and a program's entry."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from random import Random
from textwrap import indent


@dataclass(eq=False)
class File:
    stem: str
    package: str
    imports: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    exports: dict[str, str] = field(default_factory=dict)  # JavaScript: each public name's local one

    def add_import(self, line: str) -> None:
        if line not in self.imports:
            self.imports.append(line)


class Dialect:
    """The files of one program."""

    language: str
    extension: str
    tab = "    "
    hit: str
    unfit: frozenset[str] = frozenset()  # tags of the templates that it cannot use

    def __init__(self, random: Random, suffix: str) -> None:
        self.random, self.suffix = random, suffix
        self.stems = [f"m{number:03}_{suffix}" for number in random.sample(range(1000), 200)]
        self.folder = self.stems.pop()
        self.files: list[File] = []
        self.entry = self.new_file()

    def new_file(self, importer: File | None = None) -> File:
        self.files.append(File(self.stems.pop(), self.folder))
        return self.files[-1]

    def path(self, file: File) -> str:
        return f"{file.package}/{file.stem}{self.extension}"

    def texts(self) -> dict[str, str]:
        return {self.path(file): self.text(file) for file in self.files}

    def declare(self, name: str, value: str, sort: str) -> str:
        """The first assignment of a program."""
        return self.assign(name, value)

    def decoy(self, sort: str, file: File) -> str | None:
        """A decoy, for a sort that cannot have a second source."""
        return None

    def assign(self, name: str, value: str) -> str:
        raise NotImplementedError

    def refer(self, user: File, owner: File, name: str) -> str:
        """Import a name, and return how `user` spells it."""
        raise NotImplementedError

    def start(self, body: str) -> None:
        """Make the entry file run these statements."""
        raise NotImplementedError

    def text(self, file: File) -> str:
        raise NotImplementedError


def used(libraries: list[str], code: str) -> list[str]:
    return [name for name in libraries if re.search(rf"(?<![\w.\"]){name.rpartition('/')[2]}\.\w", code)]


class Python(Dialect):
    language, extension, hit = "python", ".py", 'print("hit {}")'
    LIBRARIES = """abc asyncio bisect builtins collections concurrent.futures contextlib contextvars copy dataclasses
        enum functools graphlib heapq importlib inspect io itertools json logging operator pickle pkgutil queue random
        re sched statistics string sys threading timeit types typing unittest.mock weakref""".split()

    def assign(self, name: str, value: str) -> str:
        return f"{name} = {value}"

    def specifier(self, file: File) -> str:
        return f"{self.folder}.{file.stem}"

    def module(self, user: File, owner: File) -> str:
        dotted, stem = self.specifier(owner), owner.stem
        line, spelled = self.random.choice(
            [
                (f"import {dotted}", dotted),
                (f"import {dotted} as as_{stem[:4]}", f"as_{stem[:4]}"),
                (f"from {self.folder} import {stem}", stem),
                (f"from . import {stem}", stem),
            ]
        )
        user.add_import(line)
        return spelled

    def refer(self, user: File, owner: File, name: str) -> str:
        style = self.random.choice(["name", "name", "name", "module", "module", "alias", "star", "barrel"])
        origin = self.random.choice([self.specifier(owner), f".{owner.stem}"])
        if style == "module":
            return f"{self.module(user, owner)}.{name}"
        if style == "barrel":
            barrel = self.new_file()
            barrel.add_import(f"from {origin} import {self.random.choice([name, '*'])}")
            return self.refer(user, barrel, name)
        spelled = f"as_{name}" if style == "alias" else name
        user.add_import(f"from {origin} import " + {"name": name, "star": "*", "alias": f"{name} as {spelled}"}[style])
        return spelled

    def start(self, body: str) -> None:
        main = f"main_{self.suffix}"
        in_function = f"def {main}():\n{indent(body, self.tab)}\n\n\n{main}()"
        self.entry.declarations.append(body if self.random.random() < 0.2 else in_function)

    def text(self, file: File) -> str:
        code = "\n\n\n".join(file.declarations)
        head = "\n".join([*(f"import {name}" for name in used(self.LIBRARIES, code)), *file.imports])
        return f"{head}\n\n\n{code}".strip() + "\n"

    def texts(self) -> dict[str, str]:
        return super().texts() | {f"{self.folder}/__init__.py": ""}


class JavaScript(Dialect):
    language, tab, hit = "javascript", "  ", 'console.log("hit {}");'
    LIBRARIES = "assert async_hooks events stream timers util vm".split()

    def __init__(self, random: Random, suffix: str) -> None:
        super().__init__(random, suffix)
        self.spellings: dict[tuple[File, str], str] = {}
        self.esm = random.random() < 0.5
        self.unfit = frozenset(["cjs" if self.esm else "esm"])
        self.extension = random.choice([".js", ".mjs" if self.esm else ".cjs"])

    def assign(self, name: str, value: str) -> str:
        return f"{self.random.choice(['const', 'const', 'let', 'var'])} {name} = {value};"

    def specifier(self, file: File) -> str:
        return f"./{file.stem}{self.extension}"

    def module(self, user: File, owner: File) -> str:
        name, path = f"all_{owner.stem[:4]}", self.specifier(owner)
        user.add_import(f'import * as {name} from "{path}";' if self.esm else f'const {name} = require("{path}");')
        return name

    def refer(self, user: File, owner: File, name: str) -> str:
        if (user, name) not in self.spellings:  # a module cannot declare a name twice
            self.spellings[user, name] = self.import_name(user, owner, name)
        return self.spellings[user, name]

    def import_name(self, user: File, owner: File, name: str) -> str:
        owner.exports.setdefault(name, name)
        style = self.random.choice(["name", "name", "name", "module", "module", "alias", "default", "barrel"])
        path, alias = self.specifier(owner), f"as_{name}"
        if style == "module":
            return f"{self.module(user, owner)}.{name}"
        if style == "barrel":
            barrel = self.new_file()
            esm = [f'export * from "{path}";', f'export {{ {name} }} from "{path}";']
            cjs = [f'module.exports = require("{path}");', f'exports.{name} = require("{path}").{name};']
            cjs += [f'module.exports = {{ ...require("{path}") }};', f'Object.assign(exports, require("{path}"));']
            barrel.add_import(self.random.choice(esm if self.esm else cjs))
            path, style = self.specifier(barrel), "name"
        if style == "default" and self.esm and owner.exports.setdefault("default", name) == name:
            user.add_import(f'import default_{name} from "{path}";')
            return f"default_{name}"
        spelled = name if style == "name" else alias
        names = name if style == "name" else f"{name} as {alias}" if self.esm else f"{name}: {alias}"
        user.add_import(
            f'import {{ {names} }} from "{path}";' if self.esm else f'const {{ {names} }} = require("{path}");'
        )
        return spelled

    def start(self, body: str) -> None:
        main = f"main_{self.suffix}"
        in_function = f"function {main}() {{\n{indent(body, self.tab)}\n}}\n\n{main}();"
        self.entry.declarations.append(body if self.random.random() < 0.2 else in_function)

    def text(self, file: File) -> str:
        code = "\n\n".join(file.declarations)
        library = 'import {0} from "node:{0}";' if self.esm else 'const {0} = require("node:{0}");'
        head = [*map(library.format, used(self.LIBRARIES, code)), *file.imports]
        tail = []
        if not self.esm and file.exports and self.random.random() < 0.5:
            tail.append(f"module.exports = {{ {', '.join(file.exports)} }};")
        else:
            for public, name in file.exports.items():
                declared = re.compile(rf"^(?=(async )?(function\*?|class|const|let) {name}\b)", re.M)
                if not self.esm:
                    tail.append(f"{self.random.choice(['exports', 'module.exports'])}.{name} = {name};")
                elif public == "default":
                    tail.append(f"export default {name};")
                elif declared.search(code) and self.random.random() < 0.7:
                    code = declared.sub("export ", code)
                else:
                    tail.append(f"export {{ {name} }};")
        strict = [] if self.esm else ['"use strict";']
        return "\n\n".join(filter(None, ["\n".join(strict + head), code, "\n".join(tail)])) + "\n"

    def texts(self) -> dict[str, str]:
        manifest = f'{{"type": "{"module" if self.esm else "commonjs"}"}}\n'
        return super().texts() | {f"{self.folder}/package.json": manifest}


class Go(Dialect):
    """A file joins its importer's package or starts one, so no imports form a cycle."""

    language, extension, tab, hit = "go", ".go", "\t", 'println("hit {}")'
    MODULE = "example.com/generated"
    LIBRARIES = """bufio bytes cmp container/heap container/list container/ring context encoding/json errors flag fmt io
        iter log log/slog maps reflect regexp runtime slices sort strings sync sync/atomic text/template unique
        unsafe weak""".split()

    def __init__(self, random: Random, suffix: str) -> None:
        super().__init__(random, suffix)
        self.base = self.new_file()
        self.base.package = f"{self.folder}/{self.base.stem}"
        self.base.declarations.append(f"type Runner_{suffix} interface {{\n\tRun_{suffix}(x int) int\n}}")

    def new_file(self, importer: File | None = None) -> File:
        file = super().new_file()
        if importer:
            file.package = self.random.choice([importer.package, f"{self.folder}/{file.stem}"])
        return file

    def type(self, sort: str, file: File) -> str:
        if sort == "function":
            return "func(int) int"
        if sort == "object":
            return self.refer(file, self.base, f"Runner_{self.suffix}")
        return "*" + self.refer(file, self.base, f"Impl_{self.suffix}")

    def decoy(self, sort: str, file: File) -> str | None:
        return None if sort in ("function", "object") else f"({self.type(sort, file)})(nil)"

    def assign(self, name: str, value: str) -> str:
        return self.random.choice([f"{name} := {value}", f"{name} := {value}", f"var {name} = {value}"])

    def declare(self, name: str, value: str, sort: str) -> str:
        if sort == "object" or self.random.random() < 0.3:
            return f"var {name} {self.type(sort, self.entry)} = {value}"
        return self.assign(name, value)

    def refer(self, user: File, owner: File, name: str) -> str:
        if user.package == owner.package:
            return name
        package = owner.package.rpartition("/")[2]
        alias = f"as_{package[:4]}" if package[3] in "012" else ""
        user.add_import(f'{alias} "{self.MODULE}/{owner.package}"'.lstrip())
        return f"{alias or package}.{name}"

    def start(self, body: str) -> None:
        self.entry.declarations.append(f"func Main_{self.suffix}() {{\n{indent(body, self.tab)}\n}}")

    def text(self, file: File) -> str:
        code = "\n\n".join(file.declarations)
        imports = [*(f'"{name}"' for name in used(self.LIBRARIES, code)), *file.imports]
        head = "".join(f"import {line}\n" for line in imports)
        return f"package {file.package.rpartition('/')[2]}\n\n{head}\n{code}\n"


DIALECTS = {dialect.language: dialect for dialect in (Python, JavaScript, Go)}
