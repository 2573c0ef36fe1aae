// The extension. pi loads it again for each session that it opens.
export default function (pi) {
  if (!inCharge()) return
  const on = (name, handler) => pi.on(name, guarded(handler))
  const threshold = new Threshold()
  let briefing, ordered, stopOrders, restoreWindow
  let response = {} // the latest HTTP response
  let inputs = [] // the prompts that have yet to enter the conversation
  let last // the latest message of the model in this run

  const tell = (ctx, event, fields) => report({
    event, dir: ctx.cwd, session: ctx.sessionManager.getSessionId(), transcript: ctx.sessionManager.getSessionFile(), ...fields,
  })
  const usage = (ctx, message) => ({ used: message?.usage?.totalTokens, window: ctx.model?.contextWindow })
  const brief = (ctx) => (briefing = new Briefing(tell(ctx, "started")))
  const restore = () => {
    restoreWindow?.()
    restoreWindow = undefined
  }

  guarded(() => pi.registerMcpServer(settings.server, {
    command: settings.self, args: ["mcp", ...settings.flags], exposure: "direct", timeout: settings.toolTimeout / 1000,
  }))()

  on("session_start", (_, ctx) => {
    brief(ctx)
    stopOrders = takeOrders(({ prompt }) => (prompt ? pi.sendUserMessage((ordered = prompt)) : ctx.compact({})))
    const latest = ctx.sessionManager.getBranch().findLast((e) => e.type === "compaction" || e.message?.usage?.totalTokens)
    if (latest?.message) tell(ctx, "measured", usage(ctx, latest.message))
  })

  on("session_shutdown", () => {
    stopOrders?.()
    return reports
  })

  on("input", async ({ text, source, streamingBehavior }, ctx) => {
    const isForeign = source === "extension" && text !== ordered // Those are not the user's words.
    inputs.push({ text, typed: isForeign ? "" : text })
    if (isForeign) return
    const { context } = await tell(ctx, "prompted", { text })
    if (context) pi.sendMessage({ customType: "stepseal", content: context, display: false }, { deliverAs: streamingBehavior ?? "nextTurn" })
  })

  // pi saves a template's text, or another extension's message, as if the user had
  // typed it. A note before it tells the transcript's reader what they did type.
  on("message_start", ({ message }) => {
    if (message.role !== "user") return
    const text = message.content[0]?.text ?? message.content
    const input = inputs.find((i) => i.text === text) ?? inputs.find((i) => i.text.startsWith("/"))
    inputs = inputs.filter((i) => i !== input)
    if (input && input.typed !== text) pi.appendEntry("stepseal-prompt", { typed: input.typed })
  })

  on("context", async ({ messages }) => {
    restore()
    response = {}
    const content = await briefing?.text
    const prompts = messages.filter((m) => m.role === "user" || m.role === "compactionSummary")
    const prompt = content && briefing.place(prompts, (m) => m.timestamp)
    if (!prompt) return undefined
    const packet = { role: "custom", customType: "stepseal", content, display: false, timestamp: prompt.timestamp }
    return { messages: messages.toSpliced(messages.indexOf(prompt) + (prompt.role === "user" ? 0 : 1), 0, packet) }
  })

  on("after_provider_response", ({ status, headers }) => {
    response = { status, retryAfter: headers?.["retry-after"] }
  })

  on("message_end", ({ message }, ctx) => {
    if (message.role !== "assistant") return
    last = { message, response }
    const now = usage(ctx, message)
    if (!now.used) return
    threshold.saw(now)
    tell(ctx, "measured", now)
  })

  on("tool_call", async ({ toolName, input }, ctx) => {
    const { deny } = await tell(ctx, "before_tool", touches(toolName, input))
    return deny ? { block: true, reason: deny } : undefined
  })

  on("tool_result", async ({ toolName, input, content, structuredContent, parentToolCallId }, ctx) => {
    // The model never sees the result of a call that another tool made.
    const { context } = await tell(ctx, "after_tool", { ...touches(toolName, input), nested: Boolean(parentToolCallId) })
    return context ? { content: [...content, { type: "text", text: context }], structuredContent } : undefined
  })

  // pi takes its threshold from settings files only, as a distance from the end
  // of the window. So between two requests of a turn, the window ends at ours.
  on("turn_end", ({ message, toolResults }, ctx) => {
    const { used, window } = usage(ctx, message)
    const at = threshold.at(window)
    const { reserveTokens, modelOverrides } = pi.getSettings().compaction ?? {}
    const theirs = reserveTokens ?? modelOverrides?.[`${ctx.model.provider}/${ctx.model.id}`]?.reserveTokens
    if (toolResults.length && at && used >= at && theirs === undefined) restoreWindow ??= lend(ctx.model, "contextWindow", at)
  })

  on("agent_end", restore)

  on("agent_settled", async (_, ctx) => {
    const { message, response } = last ?? {}
    last = undefined
    inputs = []
    if (message?.stopReason === "error") {
      await tell(ctx, "turn_failed", { text: message.errorMessage, ...response })
    } else {
      const words = message?.content.filter((part) => part.type === "text").map((part) => part.text)
      await tell(ctx, "turn_ended", { text: words?.join("\n"), ...usage(ctx, message) })
    }
  })

  on("session_before_compact", async (_, ctx) => {
    restore()
    threshold.compacted()
    await tell(ctx, "compacting")
  })

  on("session_compact", async (_, ctx) => {
    if (last) last.message = { ...last.message, usage: undefined } // The figure is from before.
    tell(ctx, "compacted")
    await brief(ctx).text
  })
}
