"""Compose a program from a seed: a source, one to five carriers and a consumer."""

from __future__ import annotations

import re
from dataclasses import dataclass
from random import Random
from textwrap import indent

from .dialects import DIALECTS, File
from .templates import Tables, Template, load

FAMILY = 25  # so many consecutive seeds draw on the same carriers
PLACEHOLDER = re.compile(r"\$(far\.|base\.|\$)?([A-Za-z_]\w*)")
NEXT = re.compile(r"^([ \t]*)\$next$", re.M)
EXPORT = re.compile(r"^\$export (\S+)\n?", re.M)


@dataclass(frozen=True)
class Program:
    seed: int
    suffix: str  # ends the name of each of its files, functions and classes
    chain: list[str]
    folder: str
    entry: str
    files: dict[str, str]


def mirrored(text: str) -> str:
    """The text with each generated file and folder renamed, so that they sort in reverse. Its own inverse."""
    return re.sub(r"\bm(\d{3})(?=_p\d+\b)", lambda found: f"m{999 - int(found[1]):03}", text)


def palette(language: str, seed: int, only: frozenset[str]) -> Tables:
    """What a seed's family may use. Most go without reflection, since one lookup can cast doubt on a whole batch."""
    random, tables = Random(f"{language} family {seed // FAMILY}"), load(language)
    banned = {tag for tag, chance in (("reflection", 0.65), ("library", 0.35)) if random.random() < chance}
    share = random.choice([0.2, 0.5, 1])
    if only:
        carriers = [t for t in tables.carriers if t.name in only or t.tags & only]
        return Tables(tables.sources, carriers, tables.consumers)
    sources, carriers, consumers = (
        [t for t in table if not t.tags & banned] for table in (tables.sources, tables.carriers, tables.consumers)
    )
    return Tables(sources, random.sample(carriers, round(len(carriers) * share)), consumers)


def is_operand(expression: str) -> bool:
    """Whether it needs no parentheses before a dot or a call."""
    count = 1
    while count:
        expression, count = re.subn(r"\([^()\[\]]*\)|\[[^()\[\]]*\]", "", expression)
    return bool(re.fullmatch(r"[\w.]*", expression))


class Composer:
    def __init__(self, language: str, seed: int, only: frozenset[str]) -> None:
        self.random, self.suffix = Random(f"{language} {seed}"), f"p{seed}"
        self.dialect = DIALECTS[language](self.random, self.suffix)
        self.tables = palette(language, seed, only)
        self.steps = 0

    def usable(self, table: list[Template], sort: str = "") -> list[Template]:
        return [t for t in table if t.fits(sort) and not t.tags & self.dialect.unfit]

    def plan(self) -> list[Template]:
        chain = [self.random.choice(self.usable(self.tables.sources))]
        sort = chain[0].gives
        for _ in range(self.random.randint(1, 5)):
            if fitting := self.usable(self.tables.carriers, sort):
                chain += self.random.choices(fitting, [2 if t.takes else 1 for t in fitting])
                sort = chain[-1].gives or sort
        return [*chain, self.random.choice(self.usable(self.tables.consumers, sort))]

    def source(self, template: Template, file: File, hit: str) -> str:
        step = Step(self, template, file, template.gives, {"hit": self.dialect.hit.format(hit)})
        for part, home in step.homes.items():
            home.declarations.append(step.fill(template.parts[part], home))
        return step.fill(template.expression, file)

    def decoy(self, sort: str, file: File) -> str:
        sources = [t for t in self.usable(self.tables.sources) if t.gives == sort]
        return self.dialect.decoy(sort, file) or self.source(self.random.choice(sources), file, "decoy")

    def can_nest(self, template: Template) -> bool:
        """Whether to hand this template an expression in place of a variable."""
        text = template.text
        return text.count("$in") == 1 and not re.search(r'(&|new |f"{)\$in', text) and self.random.random() < 0.4

    def statements(self, chain: list[Template], value: str, sort: str, file: File) -> str:
        """The code that takes `value` through `chain`. Its declarations are added to their files."""
        template, *rest = chain
        step = Step(self, template, file, sort, {"in": value})
        out, sort = step.name("out"), template.gives or sort
        code = {part: step.fill(template.parts[part], home) for part, home in step.homes.items()}
        body = step.fill(template.expression or template.parts["body"], file)
        if rest and template.expression and self.can_nest(rest[0]):
            body = self.statements(rest, body if is_operand(body) else f"({body})", sort, file)
        elif rest:
            code["body"] = self.dialect.assign(out, body) if template.expression else body
            if "$next" not in template.text:
                code["body"] += "\n$next"
            part = next(part for part, text in code.items() if NEXT.search(text))
            following = self.statements(rest, out, sort, step.homes.get(part, file))
            code[part] = NEXT.sub(lambda found: indent(following, found[1]), code[part])
            body = code["body"]
        for part, home in step.homes.items():
            home.declarations.append(code[part])
        return body

    def program(self, seed: int) -> Program:
        chain, dialect = self.plan(), self.dialect
        first, sort = f"first_{self.suffix}", chain[0].gives
        head = dialect.declare(first, self.source(chain[0], dialect.entry, self.suffix), sort)
        dialect.start(f"{head}\n{self.statements(chain[1:], first, sort, dialect.entry)}")
        names = [template.name for template in chain]
        return Program(seed, self.suffix, names, dialect.folder, dialect.path(dialect.entry), dialect.texts())


class Step:
    """One use of a template: the files that its parts go to, and what its placeholders mean."""

    def __init__(self, composer: Composer, template: Template, file: File, sort: str, given: dict[str, str]) -> None:
        composer.steps += 1
        self.composer, self.dialect, self.number, self.sort = composer, composer.dialect, composer.steps, sort
        self.given = given | {"next": "$next", "export": "$export", "suffix": composer.suffix}
        self.homes: dict[str, File] = {}
        if "base" in template.parts:
            self.homes["base"] = self.dialect.base
        if "far" in template.parts:
            apart = re.search(r"\$(module|path)\b", template.text) or composer.random.random() < 0.7
            self.homes["far"] = self.dialect.new_file(file) if apart else file
        if "here" in template.parts:
            self.homes["here"] = file

    def name(self, word: str) -> str:
        return f"{word}{self.number}_{self.composer.suffix}"

    def meaning(self, prefix: str | None, word: str, file: File) -> str:
        shared = f"{word}_{self.composer.suffix}"
        match prefix, word:
            case "$", _:
                return shared
            case "base.", _:
                return self.dialect.refer(file, self.dialect.base, shared)
            case "far.", _ if self.homes["far"] is not file:
                return self.dialect.refer(file, self.homes["far"], self.name(word))
            case None, "module":
                return self.dialect.module(file, self.homes["far"])
            case None, "path":
                return self.dialect.specifier(self.homes["far"])
            case None, "decoy":
                return self.composer.decoy(self.sort, file)
            case None, "T":
                return self.dialect.type(self.sort, file)
            case None, _ if word in self.given:
                return self.given[word]
        return self.name(word)

    def fill(self, text: str, file: File) -> str:
        text = PLACEHOLDER.sub(lambda found: self.meaning(found[1], found[2], file), text)
        file.exports.update({name: name for name in EXPORT.findall(text)})
        return EXPORT.sub("", text).rstrip()


def generate(language: str, seed: int, only: frozenset[str] = frozenset()) -> Program:
    """`only` holds the names or tags of the carriers to use. Without it, the seed chooses."""
    return Composer(language, seed, only).program(seed)
