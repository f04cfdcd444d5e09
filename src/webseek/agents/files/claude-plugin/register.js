// webseek's function hooks for Claude Code. `webseek setup claude` writes this file and fills in the next two lines.
const COMMAND = ['webseek']
const TIMEOUT_MS = 60000

// Set once Claude Code's own WebFetch has failed its domain check, which then fails for the whole session.
let nativeFetchIsBroken = false
// The text to add to WebSearch's description. It is fetched once, because a change would invalidate the prompt cache.
let howToDescribe

// Sends a tool call to webseek. Returns {text, links}, {error}, or {} if Claude Code should handle the call itself.
// It uses the plugin's running MCP server, and starts a new process if that fails.
async function ask($, e, event = 'run') {
  const call = { event, tool_name: e.tool, tool_input: event === 'run' ? e : {}, cwd: await $.session.cwd() }
  if (event === 'run' && e.tool === 'WebSearch') call.permissions = await sessionRules($)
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
    return {} // webseek cannot run, so Claude Code handles the call
  }
}

const reply = (verdict, result) =>
  verdict.error ? { deny: verdict.error } : { result, content: [{ type: 'text', text: verdict.text }] }

const isForTheWeb = (rule) => /^\s*Web/.test(rule)

async function sessionRules($) {
  const { deny = [], ask = [] } = (await $.settings.read()).permissions ?? {}
  return { deny: deny.filter(isForTheWeb), ask: ask.filter(isForTheWeb) }
}

// Every address that web_read could find in its arguments. Checking an extra one is harmless: it only finds rules,
// which the server then applies to the real addresses.
function possibleUrls(e) {
  const isUrlArgument = ([name]) => /^(urls?|uri|links?|path)$/i.test(name.replace(/[\W_]/g, ''))
  const texts = Object.entries(e).filter(isUrlArgument).flatMap(([, value]) => value).filter((each) => typeof each === 'string')
  const words = texts.flatMap((text) => [text.trim(), ...text.split(/[\s,;"'`<>()]+|\[(?=http)|\](?![:/])/i)])
  return new Set(words.filter((word) => /\w/.test(word)).map((word) => (word.includes('://') ? word : `https://${word}`)))
}

// Passes on the permission rules that only the session knows: those of --settings, a managed policy and
// --disallowedTools. The server reads the settings files itself.
async function withPermissions($, e, next) {
  const permissions = await sessionRules($)
  for (const url of possibleUrls(e)) {
    const { decision, rule } = await $.tool.check({ tool: 'WebFetch', input: { url, prompt: '' } }).catch(() => ({}))
    if (rule) permissions[decision]?.push(rule)
  }
  return next(permissions.deny.length || permissions.ask.length ? { ...e, _permissions: permissions } : e)
}

export const register = (on) => {
  on('session.start', async ($, e, next) => {
    await $.env.set('WEBSEEK_FUNCTION_HOOK', '1') // turns off the classic PreToolUse hook
    return next(e)
  })

  // Keep WebSearch loaded: a deferred tool needs ToolSearch, whose reply other backends may not understand.
  on('tool.describe', { tool: 'WebSearch' }, async ($, e, next) => {
    const described = await next(e)
    const { text, error } = await (howToDescribe ??= ask($, e, 'describe'))
    if (!text && !error) return described
    return { ...described, description: `${described.description}\n${text ?? ''}`, isDeferred: false }
  })

  // Only tool.call may change a call's input.
  on('tool.call', { tool: 'mcp__plugin_webseek_webseek__web_search' }, withPermissions)
  on('tool.call', { tool: 'mcp__plugin_webseek_webseek__web_read' }, withPermissions)

  // tool.run comes after the permission check, so the user's rules apply to both tools.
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
