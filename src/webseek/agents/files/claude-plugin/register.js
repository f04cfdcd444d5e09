// webseek's function hooks for Claude Code. `webseek setup claude` writes this file and fills in the next two lines.
const COMMAND = ['webseek']
const TIMEOUT_MS = 60000

// Whether Claude Code's own WebFetch has shown that it cannot work in this session.
let nativeFetchIsBroken = false
// Asked once, because a description that changed would cost the session its prompt cache.
let howToDescribe

// Asks webseek for its verdict: {text, links}, {error}, or {} to stand aside. The plugin's MCP server is warm;
// a new process is the fallback.
async function ask($, e, event = 'run') {
  const call = { event, tool_name: e.tool, tool_input: event === 'run' ? e : {}, cwd: await $.session.cwd() }
  try {
    const link = await $.mcp.connect('webseek')
    if (link.isConnected) {
      const reply = await $.mcp.call(link.server, 'claude_hook', call, { asApp: true })
      return JSON.parse(reply.content[0].text)
    }
  } catch {}
  try {
    const run = await $.process.run([...COMMAND, 'hook', '--plugin'], { stdin: JSON.stringify(call), timeoutMs: TIMEOUT_MS })
    return JSON.parse(run.stdout)
  } catch {
    return {} // webseek itself is broken, and the agent carries on without it
  }
}

const reply = (verdict, result) =>
  verdict.error ? { deny: verdict.error } : { result, content: [{ type: 'text', text: verdict.text }] }

const isForTheWeb = (rule) => /^\s*Web/.test(rule)

// The server reads the settings files itself. This adds the rules that only the session knows: those of --settings,
// of a managed policy, and of --disallowedTools.
async function withPermissions($, e, next) {
  const { deny = [], ask = [] } = (await $.settings.read()).permissions ?? {}
  const permissions = { deny: deny.filter(isForTheWeb), ask: ask.filter(isForTheWeb) }
  if (typeof e.url === 'string') {
    const url = e.url.includes('://') ? e.url : `https://${e.url.trim()}`
    const { decision, rule } = await $.tool.check({ tool: 'WebFetch', input: { url, prompt: '' } }).catch(() => ({}))
    if (rule) permissions[decision]?.push(rule)
  }
  return next(permissions.deny.length || permissions.ask.length ? { ...e, _permissions: permissions } : e)
}

export const register = (on) => {
  on('session.start', async ($, e, next) => {
    await $.env.set('WEBSEEK_FUNCTION_HOOK', '1') // tells the classic hook to stand aside
    return next(e)
  })

  // A deferred tool must be loaded through ToolSearch, whose reply other backends may not understand.
  on('tool.describe', { tool: 'WebSearch' }, async ($, e, next) => {
    const described = await next(e)
    const { text, error } = await (howToDescribe ??= ask($, e, 'describe'))
    if (!text && !error) return described
    return { ...described, description: `${described.description}\n${text ?? ''}`, isDeferred: false }
  })

  // Only tool.call may change a call's input.
  on('tool.call', { tool: 'mcp__plugin_webseek_webseek__web_search' }, withPermissions)
  on('tool.call', { tool: 'mcp__plugin_webseek_webseek__web_read' }, withPermissions)

  // tool.run comes after the permission check, so the user's rules hold for both tools.
  on('tool.run', { tool: 'WebSearch' }, async ($, e, next) => {
    const began = Date.now()
    const verdict = await ask($, e)
    if (!verdict.text && !verdict.error) return next(e)
    const results = [{ tool_use_id: e.tool_use_id, content: verdict.links ?? [] }, verdict.text]
    return reply(verdict, { query: e.query, results, durationSeconds: (Date.now() - began) / 1000, searchCount: 1 })
  })

  on('tool.run', { tool: 'WebFetch' }, async ($, e, next) => {
    const began = Date.now()
    const native = nativeFetchIsBroken ? undefined : await next(e)
    // A domain that Anthropic's check refuses stays refused.
    if (native && (!native.isError || /is unable to fetch from/.test(native.text))) return native
    const verdict = await ask($, e)
    if (!verdict.text && !verdict.error) return native ?? next(e)
    nativeFetchIsBroken ||= /Unable to verify if domain/.test(native?.text)
    const { text = '' } = verdict
    return reply(verdict, { url: e.url, bytes: text.length, code: 200, codeText: 'OK', result: text, durationMs: Date.now() - began })
  })
}
