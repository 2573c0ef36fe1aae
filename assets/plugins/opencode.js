import { join, resolve } from "node:path"

// RESERVED is what OpenCode keeps free below a model's input limit, at most.
const RESERVED = 20000

// PROGRAM is "opencode", or the name of a fork. stepseal puts it above this part.
function database() {
  const data = join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), PROGRAM)
  return resolve(data, process.env[`${PROGRAM.toUpperCase()}_DB`] || `${PROGRAM}.db`)
}

// The plugin. It runs in OpenCode's server, which cannot see which conversation
// is on screen, so it follows the one that was last prompted.
export const Stepseal = async ({ client, directory }) => {
  if (!inCharge()) return {}
  const busy = new Set() // sessions, those of sub-agents too
  const dialogs = new Map() // the session that each belongs to
  const briefings = new Map() // by session: one may still be at work when the user has moved on
  const summarising = new Set() // sessions whose next request is for a summary
  let config = {}
  let current = {} // the conversation: {id, threshold, model, usage, turn}
  let state, restoreLimit

  const stateNow = () => (dialogs.size ? "blocked" : busy.size ? "working" : "idle")
  const tell = (event, fields) => report({
    event, dir: directory, session: current.id, transcript: database(), state: (state = stateNow()), ...fields,
  })
  const tellTool = (event, { tool, sessionID }, args) => tell(event, { ...touches(tool, args), nested: sessionID !== current.id })
  const brief = () => briefings.set(current.id, new Briefing(tell("started")))
  const restore = () => {
    restoreLimit?.()
    restoreLimit = undefined
  }

  function follow(id) {
    current = { id, threshold: new Threshold() }
    brief()
  }

  // measureResumed reports the context of a conversation that has yet to be answered in this launch.
  async function measureResumed(id) {
    const briefing = briefings.get(id)
    const messages = (await client.session.messages({ path: { id }, query: { limit: 10 } })).data
    const { info } = messages.findLast((m) => m.info.tokens?.total)
    const { providers } = (await client.config.providers()).data
    const window = providers.find((p) => p.id === info.providerID)?.models[info.modelID]?.limit.context
    const unchanged = current.id === id && !current.usage && briefings.get(id) === briefing
    if (unchanged && !info.summary) tell("measured", { used: info.tokens.total, window })
  }

  // OpenCode drops --prompt when it resumes, so that one comes as an order too.
  async function obey({ prompt, session, model }) {
    if (session) {
      const [providerID, ...modelID] = model?.split("/") ?? []
      const { agent } = (await client.session.get({ path: { id: session } })).data
      const body = { agent, model: model && { providerID, modelID: modelID.join("/") }, parts: [{ type: "text", text: prompt }] }
      await client.session.promptAsync({ path: { id: session }, body })
    } else if (prompt) { // These go to the conversation on screen, with the model that is chosen there.
      const text = prompt.replace(/(^|\s)@\S*$/, "$& ") // An unfinished mention would open a list of files.
      await client.tui.appendPrompt({ body: { text } })
      await client.tui.submitPrompt()
    } else {
      await client.tui.executeCommand({ body: { command: "session_compact" } })
    }
  }

  function answered(message) {
    const { turn, model } = current
    if (!turn || message.role !== "assistant" || message.summary) return
    turn.message = message.id
    const used = message.tokens?.total
    if (!used || used === current.usage?.used) return
    turn.failure = undefined
    current.usage = { used, window: model?.limit.context }
    current.threshold.saw(current.usage)
    tell("measured", current.usage)
  }

  function rested() {
    const { turn, usage } = current
    current.turn = undefined
    restore()
    if (turn?.failure) tell("turn_failed", turn.failure)
    else if (turn) tell("turn_ended", { text: turn.words, ...usage })
  }

  // At a usage limit OpenCode would wait for the reset and go on, so the turn is ended if the user wants it to stop.
  async function retrying({ message, next }) {
    const { id, turn } = current
    const wait = next - Date.now()
    const stops = turn && wait > settings.maxRetryWait
    if (stops) turn.failure = { text: message, status: 429, retryAfter: new Date(next).toUTCString() }
    await tell("retrying", { text: message, next: Math.ceil(next) })
    if (stops) await client.session.abort({ path: { id } })
  }

  const ask = ({ id, sessionID }) => dialogs.set(id, sessionID)
  const answer = ({ requestID }) => dialogs.delete(requestID)
  const anyEvents = {
    "permission.asked": ask, "permission.replied": answer,
    "question.asked": ask, "question.replied": answer, "question.rejected": answer,
    "session.status": ({ sessionID, status }) => {
      if (status.type !== "idle") return busy.add(sessionID)
      for (const [id, owner] of dialogs) if (owner === sessionID) dialogs.delete(id)
      summarising.delete(sessionID)
      return busy.delete(sessionID)
    },
  }
  const ownEvents = {
    "message.updated": ({ info }) => answered(info),
    "message.part.updated": ({ part }) => {
      if (part.type === "text" && part.text && part.messageID === current.turn?.message) current.turn.words = part.text
    },
    "session.status": ({ status }) => {
      if (status.type === "idle") rested()
      if (status.type === "retry") guarded(retrying)(status)
    },
    "session.error": ({ error }) => {
      if (!current.turn || error.name === "MessageAbortedError") return
      const { message, statusCode, responseHeaders } = error.data
      current.turn.failure = { text: message, status: statusCode, retryAfter: responseHeaders?.["retry-after"] }
    },
    "session.compacted": () => {
      current.usage = undefined
      tell("compacted")
      brief()
    },
  }

  if (settings.session) {
    follow(settings.session)
    guarded(measureResumed)(settings.session) // Not awaited: the server answers only once its plugins are loaded.
  } else if (settings.orders) {
    tell("measured")
  }
  const stopOrders = takeOrders(obey)

  const hooks = {
    config(loaded) {
      config = loaded
      config.mcp ??= {}
      config.mcp[settings.server] ??= { type: "local", command: [settings.self, "mcp", ...settings.flags], timeout: settings.toolTimeout }
    },

    dispose() {
      stopOrders()
      return reports
    },

    event({ event: { type, properties } }) {
      anyEvents[type]?.(properties)
      if (current.id && properties.sessionID === current.id) ownEvents[type]?.(properties)
      if (settings.orders && stateNow() !== state) tell("measured")
    },

    // OpenCode saves a command's template as if the user had typed it. This notes what they did type.
    "command.execute.before"({ command, arguments: args }, { parts }) {
      const template = parts.find((p) => p.type === "text")
      if (template) template.metadata = { ...template.metadata, typed: `/${command} ${args}`.trim() }
    },

    async "chat.message"({ sessionID }, { parts }) {
      if (sessionID !== current.id) {
        if (parts.every((p) => p.synthetic) || (await client.session.get({ path: { id: sessionID } })).data.parentID) return
      }
      const text = parts.filter((p) => p.type === "text" && !p.synthetic && !p.ignored).map((p) => p.metadata?.typed ?? p.text).join("\n")
      if (text) busy.add(sessionID)
      if (sessionID !== current.id) follow(sessionID)
      current.turn ??= {}
      if (!text) return
      const { context } = await tell("prompted", { text })
      const { id, messageID } = parts.at(-1)
      if (context) parts.push({ id: `${id}s`, sessionID, messageID, type: "text", text: context, synthetic: true })
    },

    "chat.params"({ sessionID, agent, model }) {
      restore()
      if (agent === "compaction") summarising.delete(sessionID)
      if (sessionID === current.id && agent !== "title" && agent !== "compaction") current.model = model
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      const sessionID = messages[0]?.info.sessionID
      const briefing = briefings.get(sessionID)
      const text = !summarising.has(sessionID) && (await briefing?.text)
      const prompt = text && briefing.place(messages.filter((m) => m.info.role === "user"), (m) => m.info.id)
      if (prompt) prompt.parts = [{ id: "prt_stepseal", sessionID, messageID: prompt.info.id, type: "text", text, synthetic: true }, ...prompt.parts]
    },

    async "experimental.session.compacting"({ sessionID }) {
      summarising.add(sessionID)
      if (!current.id) follow(sessionID) // It was resumed, and has not been prompted since.
      if (sessionID !== current.id) return
      restore()
      current.threshold.compacted()
      await tell("compacting")
    },

    async "tool.execute.after"(call, result) {
      // OpenCode has no setting for its threshold, and a lower one would also
      // interrupt an idle user. So it is lowered only until the turn's next request.
      const { model, threshold } = current
      const at = call.sessionID === current.id && model && threshold.at(model.limit.context)
      if (at && config.compaction?.reserved === undefined) {
        const limit = at + Math.min(RESERVED, model.limit.output || RESERVED)
        if (limit < (model.limit.input || model.limit.context)) restoreLimit ??= lend(model.limit, "input", limit)
      }
      const { context } = await tellTool("after_tool", call, call.args)
      if (!context) return
      if (Array.isArray(result.content)) result.content.push({ type: "text", text: context }) // From an MCP server.
      else result.output += `\n\n${context}`
    },
  }

  return {
    ...Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guarded(hook)])),

    async "tool.execute.before"(call, output) {
      const answer = await guarded(() => tellTool("before_tool", call, output.args))()
      if (answer?.deny) throw new Error(answer.deny) // The message becomes the tool's result.
    },
  }
}
