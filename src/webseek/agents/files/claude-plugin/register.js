// webseek's function hooks for Claude Code. `webseek setup claude` writes this file and fills in the next two lines.
const COMMAND = ['webseek']
const TIMEOUT_MS = 60000

// Whether Claude Code's own WebFetch has shown that it cannot work in this session.
let nativeFetchIsBroken = false

// Asks webseek for its verdict: {text, links}, {error}, or {} to stand aside. The plugin's MCP server is warm;
// a new process is the fallback.
async function ask($, e) {
  const call = { tool_name: e.tool, tool_input: e }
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

async function isThirdParty($) {
  return Boolean(
    (await $.env.get('ANTHROPIC_BASE_URL')) ||
      (await $.env.get('CLAUDE_CODE_USE_BEDROCK')) ||
      (await $.env.get('CLAUDE_CODE_USE_VERTEX')) ||
      (await $.env.get('CLAUDE_CODE_USE_FOUNDRY')),
  )
}

export const register = (on) => {
  on('session.start', async ($, e, next) => {
    await $.env.set('WEBSEEK_FUNCTION_HOOK', '1') // tells the classic hook to stand aside
    return next(e)
  })

  // A deferred tool must be loaded through ToolSearch, whose reply other backends may not understand.
  on('tool.describe', { tool: 'WebSearch' }, async ($, e, next) => {
    const described = await next(e)
    return (await isThirdParty($)) ? { ...described, isDeferred: false } : described
  })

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
