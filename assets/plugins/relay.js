// What both plugins share. stepseal puts `const settings = {...}` above this,
// and the harness's own part below. Only the runtime's modules are imported.
import { spawn } from "node:child_process"
import { readFileSync, renameSync, rmSync } from "node:fs"
import { homedir } from "node:os"

const ORDER_POLL_MS = 100

// A hosted session has its own plugin, so an installed one stands back. So does
// the session's own in a harness that the agent starts, which inherits it.
function inCharge() {
  if (!settings.orders) return !process.env.STEPSEAL_SESSION
  process.env.STEPSEAL_PLUGIN_PID ||= String(process.pid)
  return process.env.STEPSEAL_PLUGIN_PID === String(process.pid)
}

// A fault of ours must never reach the agent.
function guarded(handler) {
  return async (...args) => {
    try {
      return await handler(...args)
    } catch {
      return undefined
    }
  }
}

let reports = Promise.resolve()
let quietUntil = 0

// report sends an event after all earlier ones, and resolves to the answer:
// {context, deny}, or {} if there is none. It never rejects.
function report(event) {
  reports = reports.then(() => (Date.now() < quietUntil ? {} : runHook(event))).catch(() => ({}))
  return reports
}

function runHook(event) {
  return new Promise((resolve, reject) => {
    const hook = spawn(settings.self, ["hook", ...settings.flags], { cwd: event.dir, stdio: ["pipe", "pipe", "ignore"] })
    const timer = setTimeout(() => {
      quietUntil = Date.now() + 5 * settings.hookTimeout // A host that hangs must not slow every tool call.
      hook.kill()
      resolve({})
    }, settings.hookTimeout)
    const output = []
    hook.stdout.on("data", (chunk) => output.push(chunk))
    hook.stdin.on("error", () => {})
    hook.on("error", reject)
    hook.on("close", () => {
      clearTimeout(timer)
      resolve(Buffer.concat(output).toString())
    })
    timer.unref()
    hook.stdin.end(JSON.stringify(event))
  }).then((text) => Object(JSON.parse(text)))
}

const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)$/gm

// touches says what a tool call runs or writes. A file's content could be too
// large to relay.
function touches(tool, args) {
  switch (tool) {
    case "bash":
      return { command: args.command }
    case "write":
    case "edit":
      return { paths: [args.filePath ?? args.path.replace(/^@/, "").replace(/^~(?=\/)/, homedir())] }
    case "apply_patch":
      return { paths: Array.from(args.patchText.matchAll(PATCHED_FILE), (match) => match[1].trim()) }
    default:
      return { tool, input: Object.fromEntries(settings.inputFields.map((name) => [name, args?.[name]])) }
  }
}

// takeOrders obeys each order that stepseal leaves, until the function that it
// returns is called. Renaming the file takes it, so none is obeyed twice.
function takeOrders(obey) {
  if (!settings.orders) return () => {}
  const taken = `${settings.orders}.taken`
  const timer = setInterval(guarded(() => {
    renameSync(settings.orders, taken)
    const order = JSON.parse(readFileSync(taken, "utf8"))
    rmSync(taken)
    return obey(order)
  }), ORDER_POLL_MS)
  timer.unref()
  return () => clearInterval(timer)
}

// Briefing keeps the packet in a conversation without saving it there, so that
// a request never holds an old one. It stays with one message, for prompt caches.
class Briefing {
  #anchor

  constructor(answer) {
    this.text = answer.then((a) => a.context)
  }

  // place picks from the prompts in a request, oldest first.
  place(prompts, identify) {
    const prompt = prompts.find((p) => identify(p) === this.#anchor) ?? prompts.at(-1)
    if (prompt) this.#anchor = identify(prompt)
    return prompt
  }
}

// Threshold says where a long turn should be compacted. It is silent from a
// compaction until the context has been seen below it, so that it never loops.
class Threshold {
  #spent = false

  #tokens(window) {
    const { percent, tokens } = settings.compactAt
    return Math.min(Math.ceil((window * percent) / 100) || Infinity, tokens || Infinity)
  }

  // at is the threshold in tokens, or 0 for none.
  at(window) {
    return !this.#spent && this.#tokens(window) < window ? this.#tokens(window) : 0
  }

  saw({ used, window }) {
    if (used < this.#tokens(window)) this.#spent = false
  }

  compacted() {
    this.#spent = true
  }
}

// lend changes a property, and returns the function that puts it back.
function lend(object, name, value) {
  const was = Object.getOwnPropertyDescriptor(object, name)
  object[name] = value
  return () => (was ? Object.defineProperty(object, name, was) : delete object[name])
}
