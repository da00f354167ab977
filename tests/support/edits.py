"""A project in three languages, and seeded random edits to it that change edges in files which they do not touch.

Each `«a¦b¦c»` in a template is a choice. An edit changes one choice, removes or restores a file, or moves lines.
"""

import random
import re

from . import projects

TEMPLATES = {
    "py/__init__.py": "from .«animals¦robots» import «make¦build» as create\n«¦from .animals import *\n»",
    "py/animals.py": """\
class Base:
    def name(self): ...
«¦    def extra(self): ...\n¦    def __enter__(self):\n        return Dog()\n    def __exit__(self, *a): ...\n»

class Cat(«Base¦object¦dict»):
    def speak(self):
        «pass¦self.name()¦print(make())»
    «def get(self): ...¦@property\n    def get(self): ...¦get = None»

class Dog(«Base¦Cat»):
    def __init__(self):
        self.friend = «Cat()¦Base()¦None»
    def «speak¦bark»(self): ...

def make()« -> Cat¦ -> Dog¦»:
    pet = «Cat¦Dog»()
    «pass¦print(pet)¦stop()»
    return pet

def build():
    return «make()¦Dog().friend»

def stop():
    «pass¦raise SystemExit»
«¦def stop(): ...\n»""",
    "py/robots.py": """\
«¦from .animals import Cat as Robot\n¦from .animals import Base\n»
class «Robot¦Android»:
    def speak(self): ...

def make():
    return Robot()

build = «make¦Robot»
""",
    "py/middle.py": """\
from . import create
from .animals import «Dog¦Cat as Dog», stop

shared = «create()¦Dog()»

def fetch():
    return «shared¦create()¦[Dog()][0]»

def duck(thing):
    thing.speak()

class Puppy(Dog):
    def run(self):
        self.friend.name()
        self.extra()
        stop()
        self.speak()
""",
    "py/app.py": """\
from py import middle
from py.late import arrive

def main():
    middle.fetch().speak()
    middle.duck(«middle.fetch()¦middle.Puppy()¦None»)
    arrive().get
    with middle.Puppy() as entered:
        entered.speak()
«¦main()\n»""",
    "py/late.py": "from .animals import «Cat¦Dog as Cat»\ndef arrive():\n    return Cat()\n",
    "conftest.py": "import pytest\nfrom py.animals import Cat, Dog\n@pytest.fixture\ndef «pet¦other»():\n    «return¦yield» «Cat¦Dog»()\n",
    "test_pets.py": "def test_pet(pet):\n    pet.speak()\n",
    "go.mod": "module example.com/m\n\ngo 1.«22¦21»\n",
    "lib/lib.go": """\
package lib

type Speaker interface{ «Speak¦Talk»() }
type Cat struct{ «¦Base¦*Dog» }
type Dog struct{}
type Base struct{}

func (Cat) «Speak¦Purr»() { «¦helper()» }
func (Dog) Speak() {}
func (Base) Name() {}
func New() «Cat¦Dog¦Speaker» { panic(0) }
""",
    "lib/more.go": "«¦//go:build linux\n\n¦//go:build extra\n\n»package lib\n\nfunc «helper¦aid»() {}\n\nvar Shared = «New()¦Dog{}¦Base{}»\n\ntype Pet = «Cat¦Dog»\n",
    "main.go": """\
package main

import "example.com/m/lib"

func main() {
	lib.New().Speak()
	lib.Shared.«Speak¦Name»()
	var pet lib.Pet
	pet.Speak()
	pet.Name()
}
""",
    "ts/tsconfig.json": '{"compilerOptions": {"module": "preserve", "paths": {"@pets": ["./«pets¦index¦other».ts"]}}}',
    "ts/pets.ts": """\
export class Base { name() {} «¦extra() {}» }
export class Cat «extends Base¦» { speak() { «¦make();» } friend = «new Base()¦new Dog()»; }
export class Dog { «speak¦bark»() {} name() {} }
export interface Named { «name¦speak»(): void }
export function make()«: Cat¦: Dog¦: Named¦» {
  const pet = «new Cat()¦new Dog()»;
  «¦console.log(1);»
  return pet«¦ as any»;
}
export default «make¦function () { return new Dog(); }»;
""",
    "ts/other.ts": "export class Cat { speak() {} }\nexport const make = () => «new Cat()¦({ speak() {} })»;\nexport default make;\n",
    "ts/index.ts": 'export «*¦{ make }¦{ default as make }» from "./«pets¦other»";\n',
    "ts/middle.ts": 'import «{ make }¦make» from "«@pets¦./pets»";\nexport const shared = make();\nexport const fetch = () => «shared¦[shared][0]¦make()»;\n',
    "ts/app.ts": """\
import { fetch } from "./middle";
import * as all from "./index";
export function main() {
  fetch().speak();
  fetch().friend.name();
  all.make().«name¦extra»();
  ambient();
}
""",
    "ts/globals.ts": '«¦import { shared } from "./middle";\n¦export {};\n»function «ambient¦unrelated»() {}\n',
    "ts/world.ts": 'import type { «Cat¦Dog as Cat» } from "./pets";\n«declare global¦declare namespace local» { var stray: Cat }\n',
    "ts/typed.ts": 'export declare const kept: ReturnType<typeof import("./«middle¦other»").«fetch¦make»>;\n',
    "ts/far.ts": 'import { kept } from "./typed";\nexport function far() {\n  kept.speak();\n  stray.speak();\n}\n',
}
_CHOICE = re.compile("«(.*?)»", re.DOTALL)


class Editor:
    def __init__(self, root, seed):
        self.root = root
        self.chance = random.Random(seed)
        self.options = {name: [found.split("¦") for found in _CHOICE.findall(text)] for name, text in TEMPLATES.items()}
        self.chosen = {name: [0] * len(options) for name, options in self.options.items()}
        self.padding = dict.fromkeys(TEMPLATES, 0)
        for name in TEMPLATES:
            self._write(name)

    def _write(self, name):
        picks = (options[number] for options, number in zip(self.options[name], self.chosen[name], strict=True))
        projects.write(
            self.root, {name: "\n" * self.padding[name] + _CHOICE.sub(lambda _: next(picks), TEMPLATES[name])}
        )

    def edit(self):
        """Make one edit, and describe it."""
        roll = self.chance.random()
        missing = [name for name in TEMPLATES if not (self.root / name).exists()]
        name = self.chance.choices(list(TEMPLATES), [len(options) + 1 for options in self.options.values()])[0]
        if missing and roll < 0.3:
            name, what = missing[0], "restored"
        elif roll > 0.93 and name not in missing and name != "go.mod":
            (self.root / name).unlink()
            return f"{name} removed"
        elif roll > 0.85 or not self.options[name]:
            self.padding[name], what = (self.padding[name] + 1) % 3, "moved"
        else:
            slot = self.chance.randrange(len(self.options[name]))
            options = self.options[name][slot]
            self.chosen[name][slot] = (self.chosen[name][slot] + self.chance.randrange(1, len(options))) % len(options)
            what = f"choice {slot} set to {options[self.chosen[name][slot]]!r}"
        self._write(name)
        return f"{name}: {what}"
