"""Small projects that several test files use."""

MIXED = {
    "app/__init__.py": "",
    "app/core.py": """\
def leaf():
    return 1


def middle():
    return leaf()


def top():
    return middle()


def unused():
    pass
""",
    "app/other.py": "def top():\n    pass\n",
    "tests/test_core.py": "from app.core import top\n\n\ndef test_top():\n    assert top()\n",
    "go.mod": "module example.com/mixed\n\ngo 1.22\n",
    "main.go": "package main\n\nfunc main() { work() }\n\nfunc work() {}\n",
    "web/tsconfig.json": "{}",
    "web/a.ts": 'import { b } from "./b";\nexport function a() { b(); }\n',
    "web/b.ts": "export function b() {}\n",
}
PYTHON = {name: text for name, text in MIXED.items() if name.endswith(".py")}

# Each file calls the one before it, so that a fault can strike in the middle of a run.
CHAIN = {"m0.py": "def f0(): ...\n"} | {
    f"m{n}.py": f"from m{n - 1} import f{n - 1}\n\n\ndef f{n}():\n    f{n - 1}()\n" for n in range(1, 12)
}
