// web_search and web_read for Pi. `webseek setup pi` writes this file, and fills in the next line.
const LAUNCH = {"command": ["webseek"], "seconds": 615};

import { spawn } from "node:child_process";

const NOT_STARTED = "webseek did not start. Have the user run `webseek doctor`.";
const DOMAINS = { type: "array", items: { type: "string" } };
const TOKENS = { type: "integer", minimum: 100, description: "Reply size" };
const QUERY = "Add likely API names and synonyms. site:HOST or site:github.com/OWNER/REPO searches those docs directly";
const PACKAGE = "Python or npm docs first: NAME as installed, NAME@VERSION, or NAME@FROM..TO for what changed";
const ABOUT = "A question or instruction, plus likely API names and synonyms; returns only what answers it";

const TOOLS = [
  {
    names: ["web_search", "webseek_search"],
    label: "Web search",
    description: "Search the web for current facts and docs. Returns titles, URLs and passages.",
    properties: {
      query: { type: "string", minLength: 2, description: QUERY },
      allowed_domains: DOMAINS,
      blocked_domains: DOMAINS,
      count: { type: "integer", minimum: 1, maximum: 20 },
      since: { type: "string", enum: ["day", "week", "month", "year"] },
      read: { type: "boolean", description: "Also read the top pages: slower, fuller" },
      package: { type: "string", description: PACKAGE },
      tokens: TOKENS,
    },
    spellings: { domains: "allowed_domains", exclude_domains: "blocked_domains", max_results: "count" },
  },
  {
    names: ["web_read", "webseek_read"],
    label: "Web read",
    description: "Read a web page or PDF as Markdown. A URL's #section, #L10-L20 or #page=7 gives just that part.",
    properties: {
      url: { type: "string", description: "One, or several separated by spaces" },
      about: { type: "string", description: ABOUT },
      find: { type: "string", description: "Literal text; returns each place where it occurs" },
      tokens: TOKENS,
      offset: { type: "integer", minimum: 0 },
    },
    spellings: { urls: "url", question: "about", prompt: "about" },
  },
];

// Converts the argument names and types that models often get wrong, because Pi validates them strictly.
function normalizeArguments(tool, typed) {
  const given = Object.entries(typed ?? {}).filter(([, value]) => value !== null && value !== "");
  return Object.fromEntries(
    given.map(([spelt, value]) => {
      const name = tool.spellings[spelt] ?? spelt;
      if (name === "url" && Array.isArray(value)) return [name, JSON.stringify(value)];
      return [name, tool.properties[name] === DOMAINS ? [value].flat() : value];
    }),
  );
}

// Makes one stateless MCP call, which needs no handshake. The `webseek read` command is not used, because it would
// let the model open any local file.
function call(name, given, cwd, signal) {
  const [program, ...before] = process.env.WEBSEEK_BIN ? [process.env.WEBSEEK_BIN] : LAUNCH.command;
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} };
  const request = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: given, _meta } };
  return new Promise((resolve, reject) => {
    // If the program is not found, spawn's `timeout` option leaves a timer that keeps Pi from exiting.
    const stop = AbortSignal.any([AbortSignal.timeout(1000 * LAUNCH.seconds), ...(signal ? [signal] : [])]);
    const options = { cwd, signal: stop, stdio: ["pipe", "pipe", "ignore"], windowsHide: true };
    const server = spawn(program, [...before, "mcp"], options);
    const fail = () => {
      if (signal?.aborted) return reject(new Error("Cancelled."));
      reject(new Error(stop.aborted ? "webseek did not finish in time." : NOT_STARTED));
    };
    let line = "";
    server.on("error", fail).on("close", fail);
    server.stdin.on("error", fail).write(`${JSON.stringify(request)}\n`);
    server.stdout.setEncoding("utf8").on("data", (chunk) => {
      if (!(line += chunk).endsWith("\n")) return;
      server.stdin.end();
      try {
        const { result, error } = JSON.parse(line);
        if (error || result.isError) reject(new Error(error?.message ?? result.content[0].text));
        else resolve({ content: result.content, details: {} });
      } catch {
        fail();
      }
    });
  });
}

export default function (pi) {
  // Register when the session starts. At load time, a name that another extension also uses stops Pi from starting.
  pi.on("session_start", () => {
    for (const tool of TOOLS) {
      const present = pi.getAllTools();
      const name = tool.names.find((each) => !present.some((other) => other.name === each));
      const ours = (other) => tool.names.includes(other.name) && other.description === tool.description;
      if (!name || present.some(ours)) continue;
      pi.registerTool({
        name,
        label: tool.label,
        description: tool.description,
        parameters: { type: "object", properties: tool.properties, required: Object.keys(tool.properties).slice(0, 1) },
        prepareArguments: (typed) => normalizeArguments(tool, typed),
        execute: (_id, given, signal, _onUpdate, context) => call(tool.names[0], given, context?.cwd, signal),
      });
    }
  });
}
