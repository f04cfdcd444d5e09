// web_search and web_read for Pi. `webseek setup pi` writes this file, and fills in the next line.
const LAUNCH = {"command": ["webseek"], "seconds": 615};

const DOMAINS = { type: "array", items: { type: "string" } };
const TOKENS = { type: "integer", minimum: 100, description: "Reply size" };

const option = (name, value) => (value === undefined ? [] : [value].flat().map((each) => `${name}=${each}`));

const TOOLS = [
  {
    names: ["web_search", "webseek_search"],
    label: "Web search",
    description: "Search the web for current facts and docs. Returns titles, URLs and passages.",
    properties: {
      query: { type: "string", minLength: 2 },
      allowed_domains: DOMAINS,
      blocked_domains: DOMAINS,
      count: { type: "integer", minimum: 1, maximum: 20 },
      since: { type: "string", enum: ["day", "week", "month", "year"] },
      read: { type: "boolean", description: "Also read the top pages: slower, fuller" },
      package: { type: "string", description: "Search this installed Python or npm package's docs first" },
      tokens: TOKENS,
    },
    spellings: { domains: "allowed_domains", exclude_domains: "blocked_domains", max_results: "count" },
    argv: (given) => [
      "search",
      ...option("--allow", given.allowed_domains),
      ...option("--block", given.blocked_domains),
      ...option("-n", given.count),
      ...option("--since", given.since),
      ...option("--package", given.package),
      ...option("--tokens", given.tokens),
      ...(given.read ? ["--read"] : []),
      "--",
      given.query,
    ],
  },
  {
    names: ["web_read", "webseek_read"],
    label: "Web read",
    description: "Read a web page or PDF as Markdown. A URL's #section, #L10-L20 or #page=7 gives just that part.",
    properties: {
      url: { type: "string" },
      about: { type: "string", description: "A question; returns only the passages that answer it" },
      find: { type: "string", description: "Literal text; returns each place where it occurs" },
      tokens: TOKENS,
      offset: { type: "integer", minimum: 0 },
    },
    spellings: { question: "about", prompt: "about" },
    argv: (given) => [
      "read",
      ...option("--about", given.about),
      ...option("--find", given.find),
      ...option("--tokens", given.tokens),
      ...option("--offset", given.offset),
      "--",
      webAddress(given.url.trim()),
    ],
  },
];

// The command would also read any file on this machine.
function webAddress(url) {
  if (/^https?:\/\//i.test(url)) return url;
  if (/^[\w-]+(\.[\w-]+)+([/?#:]|$)/.test(url)) return `https://${url}`;
  throw new Error("Give an http or https URL. For a local file, use the read tool.");
}

// Pi checks the schema strictly, and models spell loosely.
function asMeant(tool, typed) {
  const given = Object.entries(typed ?? {}).filter(([, value]) => value !== null && value !== "");
  return Object.fromEntries(
    given.map(([spelt, value]) => {
      const name = tool.spellings[spelt] ?? spelt;
      return [name, tool.properties[name] === DOMAINS ? [value].flat() : value];
    }),
  );
}

async function run(pi, argv, signal) {
  const [program, ...before] = process.env.WEBSEEK_BIN ? [process.env.WEBSEEK_BIN] : LAUNCH.command;
  const done = await pi.exec(program, [...before, ...argv], { signal, timeout: 1000 * LAUNCH.seconds });
  if (done.killed) throw new Error(signal?.aborted ? "Cancelled." : "webseek did not finish in time.");
  if (done.code === 0) return { content: [{ type: "text", text: done.stdout }], details: {} };
  const said = done.stderr.split("\n").filter((line) => line.startsWith("webseek: "));
  throw new Error(said.join("\n") || "webseek did not start. Have the user run `webseek doctor`.");
}

export default function (pi) {
  // Not at load time: two extensions that register one name then keep Pi from starting.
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
        prepareArguments: (typed) => asMeant(tool, typed),
        execute: async (_id, given, signal) => run(pi, tool.argv(given), signal),
      });
    }
  });
}
