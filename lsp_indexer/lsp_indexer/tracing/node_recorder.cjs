// Each Node.js process and worker thread of the traced command loads this first, by NODE_OPTIONS. It asks V8 which
// functions ran, and writes the lines that logs.py reads. A span is one test file, since a file's tests share state.
"use strict";
const children = require("node:child_process");
const { randomUUID } = require("node:crypto");
const { appendFileSync, readFileSync, rmSync } = require("node:fs");
const { Session } = require("node:inspector");
const Module = require("node:module");
const { isAbsolute, join, normalize } = require("node:path");
const { fileURLToPath } = require("node:url");
const { isMainThread } = require("node:worker_threads");

const SPAN = "LSP_INDEXER_SPAN";
const OUTSIDE = "";
const [root, ...paths] = readFileSync(join(__dirname, "node.txt"), "utf8").split("\0");
const files = new Map(paths.map((path) => [join(root, path), path]));
const self = randomUUID();
const post = Session.prototype.post;
const session = new Session();
const scripts = new Map();

let span = process.env[SPAN] ?? OUTSIDE;
let serial = 0;
let isBorrowed = false; // the runner measures coverage too, and each reading resets V8's counts
let vitestState;
const isNested = span !== OUTSIDE; // whatever a test starts is part of that test

function say(lines, log = self) {
  try {
    appendFileSync(join(__dirname, `${log}.log`), `${JSON.stringify(lines)}\n`);
  } catch {} // the run is over
}

function ask(method, parameters) {
  let answer;
  post.call(session, method, parameters, (_, result) => (answer = result));
  return answer;
}

function parsed({ params: { scriptId, url, sourceMapURL } }) {
  followVitest();
  const bare = url.replace(/\?.*/, "");
  const name = bare.startsWith("file:///") ? fileURLToPath(bare) : isAbsolute(bare) ? normalize(bare) : "";
  if (files.has(name)) {
    scripts.set(scriptId, { name, sourceMapURL });
    // If the process is killed before its counts are read, all of the file counts as entered.
    say([{ span, script: [files.get(name), null] }], `${self}-unread`);
  } else if (/\.[cm]?[jt]sx?$/.test(name) && !/node_modules|\.pnp\./.test(name) && name !== __filename) {
    say([{ span, is_blind: true }]); // built from sources that we cannot name
  }
}

// Gives the lines of the file on which a function of the script starts and ends. It throws if they cannot be known.
function lineFinder(scriptId, { name, sourceMapURL }) {
  const text = ask("Debugger.getScriptSource", { scriptId }).scriptSource;
  const starts = [0, ...Array.from(text.matchAll(/\n/g), (found) => found.index + 1)];
  const row = (offset) => starts.findLastIndex((start) => start <= offset);
  const inline = /^data:.*;base64,(.*)/.exec(sourceMapURL ?? "");
  let end, rowInFile;
  if (inline) {
    const payload = JSON.parse(Buffer.from(inline[1], "base64").toString());
    if (payload.sources.length > 1 || !payload.mappings) throw new Error("a bundle");
    const map = new Module.SourceMap(payload);
    end = text.lastIndexOf("sourceMappingURL");
    rowInFile = (offset) => map.findEntry(row(offset), offset - starts[row(offset)]).originalLine ?? -1;
  } else {
    const source = readFileSync(name, "utf8").replace(/^\uFEFF?(#!.*)?/, "");
    const start = text.indexOf(source);
    if (start < 0) throw new Error("changed on its way, with no source map");
    end = start + source.length;
    rowInFile = (offset) => row(offset) - row(start);
  }
  return ({ functionName, ranges: [{ startOffset, endOffset }] }) => {
    const isModule = endOffset > end || (!functionName && endOffset - startOffset === text.length);
    return isModule ? [] : [rowInFile(startOffset) + 1, rowInFile(endOffset - 1) + 1];
  };
}

function enteredLines({ scriptId, functions }) {
  const script = scripts.get(scriptId);
  try {
    script.linesOf ??= lineFinder(scriptId, script);
    return [...new Set(functions.filter((one) => one.ranges[0].count).flatMap(script.linesOf))];
  } catch {
    return null;
  }
}

function report({ result }) {
  const own = result.filter(({ scriptId }) => scripts.has(scriptId));
  say(own.map((one) => ({ span, script: [files.get(scripts.get(one.scriptId).name), enteredLines(one)] })));
  rmSync(join(__dirname, `${self}-unread.log`), { force: true });
}

const count = () => ask("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
const read = () => scripts.size && !isBorrowed && report(ask("Profiler.takePreciseCoverage"));

function shareCoverage() {
  Session.prototype.post = function (method, ...rest) {
    if (method === "Profiler.startPreciseCoverage") {
      read();
      isBorrowed = true;
    } else if (method === "Profiler.takePreciseCoverage" && typeof rest.at(-1) === "function") {
      const callback = rest.pop();
      rest.push((error, coverage) => (coverage && report(coverage), callback(error, coverage)));
    }
    post.call(this, method, ...rest);
    if (isBorrowed && ["Profiler.stopPreciseCoverage", "Profiler.disable"].includes(method)) {
      isBorrowed = false;
      count();
    }
  };
}

function begin(name = `${self}:${++serial}`) {
  read();
  span = process.env[SPAN] = name;
}

// Files that share their modules give `process`, by which the first to enter a function is known.
function ran(file, outcome, process = "") {
  read();
  say([{ test: [files.get(normalize(file)) ?? "", "", ""], spans: [span], outcome, process }]);
}

// Unless it isolates them, a worker's files share their modules, so they share the span too.
function followVitest() {
  const state = globalThis.__vitest_worker__;
  if (isNested || !state || state === vitestState) return;
  if (!vitestState) span = process.env[SPAN] = self;
  vitestState = state;
  let current, file;
  const set = (task) => {
    current = task;
    file = task?.file ?? (task?.filepath ? task : file);
    if (task || !["pass", "fail"].includes(file?.result?.state)) return;
    const isPart = state.config.testNamePattern || state.config.bail || state.config.tagsFilter?.length;
    ran(file.filepath, file.result.state === "fail" ? "failed" : isPart ? "skipped" : "passed");
    file = undefined;
  };
  Object.defineProperty(state, "current", { get: () => current, set, configurable: true });
}

// `run` is jest's `testRunner`, which it calls once for each file.
function followJest(run) {
  return async (options, config, environment, runtime, file, ...rest) => {
    begin((environment.global.process.env[SPAN] = `${self}:${++serial}`));
    const result = await run(options, config, environment, runtime, file, ...rest);
    const hasFailed = result.numFailingTests || result.testExecError;
    ran(file, hasFailed ? "failed" : options.testNamePattern ? "skipped" : "passed");
    return result;
  };
}

// It loads all the files first, which is outside every span. Its own hooks may serve any file, and are outside too.
function followMocha(Runner) {
  const run = Runner.prototype.run;
  Runner.prototype.run = function (...given) {
    let failures;
    const isPart = () => String(this._grep) !== "/.*/" || this._abort || this.suite.bail();
    const enter = (one) => one.parent?.root && one.file && (begin(), (failures = this.failures));
    const leave = (one) => {
      if (!one.parent?.root || !one.file) return;
      ran(one.file, this.failures > failures ? "failed" : isPart() ? "skipped" : "passed", self);
      begin(OUTSIDE);
    };
    this.on("suite", enter).on("test", enter).on("suite end", leave).on("test end", leave);
    return run.apply(this, given);
  };
}

function followRunners() {
  const load = Module.prototype.load;
  Module.prototype.load = function (name) {
    load.call(this, name);
    if (/jest-circus[\\/](build[\\/])?runner\.js$/.test(name)) {
      const run = this.exports.default ?? this.exports;
      if (typeof run === "function" && !serial++) this.exports = followJest(run);
    } else if (/mocha[\\/]lib[\\/]runner\.c?js$/.test(name)) followMocha(this.exports.Runner ?? this.exports);
  };
  if (process.env.NODE_TEST_CONTEXT && isMainThread) {
    const isPart = process.execArgv.some((word) => /^--test-(name-pattern|skip-pattern|only)/.test(word));
    begin();
    process.on("exit", (code) => ran(process.argv[1], code ? "failed" : isPart ? "skipped" : "passed"));
  }
}

// A program that is not given our variables is not recorded.
function watchChildren() {
  const check = (variables) => {
    const isHandedOn = variables.NODE_OPTIONS?.includes(__dirname) && (variables[SPAN] ?? OUTSIDE) === span;
    if (!isHandedOn) say([{ span, is_blind: true }]);
  };
  const watch = (owner, name, variablesOf) => {
    const apply = (original, that, given) => (check(variablesOf(given)), original.apply(that, given));
    owner[name] = new Proxy(owner[name], { apply });
  };
  const unpaired = ([options]) => Object.fromEntries((options?.envPairs ?? []).map((pair) => pair.split(/=(.*)/s)));
  watch(children.ChildProcess.prototype, "spawn", unpaired);
  for (const name of ["spawnSync", "execSync", "execFileSync"]) {
    watch(children, name, (given) => given.find((one) => one?.env)?.env ?? process.env);
  }
}

function connect() {
  try {
    session.connect();
    return true;
  } catch {
    return false; // as in the process of `node --test` that only starts the others
  }
}

// Under NODE_V8_COVERAGE the counts are Node's own, and reading them would spoil its report.
if (process.env.NODE_V8_COVERAGE || !connect()) {
  say([{ span, is_blind: true }]);
} else {
  session.on("Debugger.scriptParsed", parsed);
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
  ask("Profiler.enable");
  count();
  shareCoverage();
  watchChildren();
  process.on("exit", read);
  if (!isNested) followRunners();
}
