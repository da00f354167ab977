"""This is copied to `sitecustomize.py` on the path of the traced command, so each Python that it starts runs it.

It imports nothing of ours, and is written for Python 3.8. It writes the lines that logs.py reads. Time is cut into
spans: one for each test, one for each fixture that tests share, one for each import, and the nameless one for the rest.
"""

from __future__ import annotations

import atexit
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from filecmp import cmp
from importlib import machinery, util
from json import dumps
from os import close, getpid, write
from os import open as open_file  # before a test can replace them
from types import CodeType, FrameType, ModuleType
from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
SPAN = "LSP_INDEXER_SPAN"
OUTSIDE = ""
IMPORT = "import "  # with a path after it, the span of what that module runs as it loads
PATIENCE = 100  # a function that starts this often with no new caller is left alone until the next span
_FINDER, _WATCHER = 3, 4  # the two ids for `sys.monitoring` that no kind of tool has a claim to


class Recorder:
    def __init__(self, files: dict[str, str]) -> None:
        self.span = os.environ.get(SPAN, OUTSIDE)
        self.is_nested = self.span != OUTSIDE  # whatever a test starts is part of that test
        self._files = files  # by their real paths
        self._by_name: dict[str, list[str]] = {}
        for real in files:
            self._by_name.setdefault(os.path.basename(real), []).append(real)
        self._paths: dict[str, str | None] = {}
        self._codes: dict[int, CodeType] = {}  # equal code can be in two files, so each goes by its identity
        self._starts: dict[int, int] = {}
        self._outside: set[tuple[int, str]] = set()
        self._calls: set[tuple[int, int, int]] = set()
        self._imports: list[FrameType] = []
        self._resting: list[CodeType] = []
        self._monitoring: Any = None
        self._begin_process()

    def _begin_process(self) -> None:
        self.process = f"{getpid()}-{os.urandom(4).hex()}"
        self._lines: list[dict[str, Any]] = []
        self._serial = 0
        self._is_buffered = False  # only a process that runs tests is sure to have a chance to write later

    def start(self) -> None:
        monitoring = getattr(sys, "monitoring", None)
        if monitoring and not (monitoring.get_tool(_FINDER) or monitoring.get_tool(_WATCHER)):
            self._monitoring = monitoring
            for tool, callback in ((_FINDER, self._found), (_WATCHER, self._started)):
                monitoring.use_tool_id(tool, "lsp-indexer")
                monitoring.register_callback(tool, monitoring.events.PY_START, callback)
            monitoring.set_events(_FINDER, monitoring.events.PY_START)
        else:
            threading.setprofile(self._profile)
            sys.setprofile(self._profile)
        sys.addaudithook(self._audit)
        atexit.register(self.flush)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._begin_process)

    def path(self, filename: str) -> str | None:
        if filename not in self._paths:
            self._paths[filename] = None  # finding it out runs more code
            real = _real_path(filename)
            self._paths[filename] = self._files.get(real) or self._original_of(real)
        return self._paths[filename]

    def _original_of(self, copy: str) -> str | None:
        """Tools such as tox install the project, and test that."""
        _, is_installed, inner = copy.rpartition("site-packages" + os.sep)
        for real in self._by_name.get(os.path.basename(copy), ()) if is_installed else ():
            with suppress(OSError):
                if real.endswith(os.sep + inner) and cmp(real, copy, shallow=False):
                    return self._files[real]
        return None

    def _found(self, code: CodeType, _: int) -> object:
        if self.path(code.co_filename):
            self._monitoring.set_local_events(_WATCHER, code, self._monitoring.events.PY_START)
            self._enter(code, sys._getframe(1))
        return self._monitoring.DISABLE

    def _started(self, code: CodeType, _: int) -> None:
        if self._enter(code, sys._getframe(1)) > PATIENCE:
            self._resting.append(code)
            self._monitoring.set_local_events(_WATCHER, code, 0)

    def _profile(self, frame: FrameType, event: str, _: object) -> None:
        if event == "call" and self.path((code := frame.f_code).co_filename):
            # A generator is "called" each time that it goes on.
            self._enter(code, frame, not code.co_flags & 0x2A0 or frame.f_lineno == code.co_firstlineno)

    def _enter(self, code: CodeType, frame: FrameType, is_call: bool = True) -> int:
        """Returns how often it has started since it last showed something new."""
        key = id(code)
        if code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__":
            self._imports.append(frame)
            self._wake()
        if self._imports and self._is_importing(frame):
            if (key, module := self._imports[-1].f_code.co_filename) not in self._outside:
                self._outside.add((key, module))
                self._entered(f"{IMPORT}{self._paths[module]}", code)
        elif key not in self._starts:
            self._entered(self.span, code)
            self._starts[key] = 0
        back, count = frame.f_back, self._starts.get(key)
        if is_call and back is not None and (call := (key, id(back.f_code), back.f_lasti)) not in self._calls:
            self._calls.add(call)
            self._codes[call[1]], count = back.f_code, count and 0
            if caller := self.path(back.f_code.co_filename):
                self.say({"call": [caller, back.f_lineno or 0, self._place(code)]})
        if count is not None:
            self._starts[key] = count + 1
        return count or 0

    def _is_importing(self, frame: FrameType | None) -> bool:
        """An import that has ended is on no thread's stack."""
        for top in (frame, *sys._current_frames().values()):
            current = top
            while current is not None:
                if current in self._imports:
                    del self._imports[self._imports.index(current) + 1 :]
                    return True
                current = current.f_back
        self._imports.clear()
        return False

    def _place(self, code: CodeType) -> list[object]:
        return [self._paths[code.co_filename], code.co_firstlineno, code.co_name]

    def _entered(self, span: str, code: CodeType) -> None:
        self._codes[id(code)] = code
        self.say({"span": span, "entered": self._place(code)})

    def _wake(self) -> None:
        while self._resting:
            self._monitoring.set_local_events(_WATCHER, self._resting.pop(), self._monitoring.events.PY_START)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """A program that is not given our variables is not recorded."""
        if event == "subprocess.Popen":
            given, words = os.environ if arguments[3] is None else arguments[3], arguments[1]
            is_isolated = not isinstance(words, (str, bytes)) and any(word in ("-I", "-E", "-S") for word in words)
            if is_isolated or FOLDER not in str(given.get("PYTHONPATH")) or given.get(SPAN, OUTSIDE) != self.span:
                self.say({"span": self.span, "is_blind": True})

    def say(self, line: dict[str, Any]) -> None:
        self._lines.append(line)
        if not self._is_buffered:
            self.flush()

    def flush(self) -> None:
        lines, self._lines = self._lines, []
        try:
            if lines:
                log = open_file(f"{FOLDER}/{self.process}.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
                write(log, dumps(lines).encode() + b"\n")
                close(log)
        except OSError:  # the run is over, or a test has used up the descriptors
            self._lines += lines

    @contextmanager
    def spanning(self) -> Iterator[str]:
        self._serial += 1
        before, was_buffered = self.span, self._is_buffered
        self._switch(f"{self.process}:{self._serial}")
        self._is_buffered = True
        try:
            yield self.span
        finally:
            if not self._monitoring and sys.getprofile() != self._profile:
                self.say({"span": self.span, "is_blind": True})
                sys.setprofile(self._profile)
            self._switch(before)
            self._is_buffered = was_buffered
            self.flush()

    def _switch(self, span: str) -> None:
        self.span = os.environ[SPAN] = span
        self._starts = {}
        self._wake()

    def ran(self, test: list[str], spans: list[str], outcome: str) -> None:
        self.say({"test": test, "spans": spans, "outcome": outcome, "process": self.process})


def _real_path(filename: str) -> str:
    try:
        return os.path.normcase(os.path.realpath(filename))
    except (OSError, ValueError):
        return filename


def _follow_unittest(recorder: Recorder, suites: Any) -> None:
    """By its module `suite`. Under pytest a span has begun already."""
    case = suites.case.TestCase
    run, clean_up, set_up_class = case.run, case.doCleanups, suites.TestSuite._handleClassSetUp
    shared: dict[type, list[str]] = {}
    passed: set[int] = set()

    def cleaning_up(self: Any) -> Any:
        result = clean_up(self)
        (passed.add if getattr(self._outcome, "success", False) else passed.discard)(id(self))
        return result

    def running(self: Any, result: Any = None) -> Any:
        if recorder.span != OUTSIDE:
            return run(self, result)
        passed.discard(id(self))
        with recorder.spanning() as span:
            returned = run(self, result)
        path = recorder.path(getattr(sys.modules.get(type(self).__module__), "__file__", None) or "")
        test = [path or "", f"{type(self).__qualname__}.{self._testMethodName}", ""]
        recorder.ran(test, [span, *shared.get(type(self), ())], "passed" if id(self) in passed else "failed")
        return returned

    def setting_up(self: Any, test: Any, result: Any) -> None:
        if recorder.span != OUTSIDE or getattr(result, "_previousTestClass", None) is type(test):
            return set_up_class(self, test, result)
        with recorder.spanning() as span:
            shared.setdefault(type(test), []).append(span)
            set_up_class(self, test, result)

    case.run, case.doCleanups, suites.TestSuite._handleClassSetUp = running, cleaning_up, setting_up


def _follow_pytest(recorder: Recorder, config: Any) -> None:
    """By its module `config`, which lists the plug-ins that it always loads."""
    shared: dict[str, list[str]] = {}
    outcomes: set[str] = set()

    def named(item: Any) -> list[str]:
        name, _, part = item.nodeid.partition("::")[2].partition("[")
        return [
            recorder.path(str(item.fspath)) or "",
            name.partition("@")[0].replace("::", "."),
            part.partition("]@")[0],
        ]

    def pytest_itemcollected(item: Any) -> None:
        test = named(item)
        if test[2] and any("[" in str(word).partition("::")[2] for word in item.config.args):
            test[2] = "those that were not asked for"
        recorder.say({"test": test})

    @config.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(fixturedef: Any) -> Iterator[None]:
        if fixturedef.scope == "function":
            yield
            return
        with recorder.spanning() as span:
            shared.setdefault(fixturedef.argname, []).append(span)
            yield

    @config.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(item: Any) -> Iterator[None]:
        outcomes.clear()
        request, test = getattr(item, "_request", None), named(item)
        with recorder.spanning() as span:
            yield
        fixtures = {*getattr(request or item, "fixturenames", ())}
        outcome = next((one for one in ("failed", "skipped", "passed") if one in outcomes), "failed")
        recorder.ran(test, [span, *(one for name in fixtures for one in shared.get(name, ()))], outcome)

    def pytest_runtest_logreport(report: Any) -> None:
        outcomes.add("passed" if report.skipped and hasattr(report, "wasxfail") else report.outcome)

    plugin = sys.modules["_lsp_indexer_recorder"] = ModuleType("_lsp_indexer_recorder", "PYTEST_DONT_REWRITE")
    for hook in (pytest_itemcollected, pytest_fixture_setup, pytest_runtest_protocol, pytest_runtest_logreport):
        setattr(plugin, hook.__name__, hook)
    config.default_plugins += (plugin.__name__,)


class _AfterImport:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._due: dict[str, Callable[[Recorder, Any], None]] = {
            "unittest.suite": _follow_unittest,
            "_pytest.config": _follow_pytest,
        }

    def find_spec(self, name: str, path: object = None, target: object = None) -> machinery.ModuleSpec | None:
        if (follow := self._due.pop(name, None)) is None or (spec := util.find_spec(name)) is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def executing(module: ModuleType) -> None:
            execute(module)
            follow(self._recorder, module)

        loader.exec_module = executing
        return spec


def _run_the_hidden_one() -> None:
    others = [folder for folder in sys.path if os.path.abspath(folder) != FOLDER]
    if (spec := machinery.PathFinder.find_spec("sitecustomize", others)) and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


def _main() -> None:
    _run_the_hidden_one()
    with open(os.path.join(FOLDER, "python.txt"), encoding="utf-8") as listing:
        root, *paths = listing.read().split("\0")
    recorder = Recorder({os.path.normcase(os.path.join(root, path)): path for path in paths})
    if not recorder.is_nested:
        sys.meta_path.insert(0, _AfterImport(recorder))
    recorder.start()


if __name__ == "sitecustomize":
    _main()
