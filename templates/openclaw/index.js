// The OpenClaw plugin. It only forwards; the logic is in memory_skill/hosts/openclaw.py.
// `memory-skill install openclaw` writes runtime.json and the manifests beside it.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Child } from "./child.js";

const ID = "memory-skill";
const runtime = JSON.parse(readFileSync(new URL("./runtime.json", import.meta.url), "utf8"));
// The host registers a plugin several times in one process.
const children = (globalThis[Symbol.for("memory-skill.children")] ??= new Map());

function contextOf({ agentId, sessionKey, sessionId, workspaceDir, trigger, inputProvenance } = {}) {
  return { agentId, sessionKey, sessionId, workspaceDir, trigger, inputProvenance };
}

/** The chat that a sub-agent works for, which its own key does not show. */
function requesterOf(api, sessionKey) {
  try {
    for (let depth = 0; depth < 10 && sessionKey?.includes(":subagent:"); depth++) {
      sessionKey = api.runtime.agent.session.getSessionEntry({ sessionKey }).spawnedBy;
    }
    return sessionKey;
  } catch {
    return undefined;
  }
}

function register(api) {
  const options = api.pluginConfig ?? {};
  const key = JSON.stringify(options);
  if (!children.has(key)) children.set(key, new Child(runtime, options));
  const child = children.get(key);
  const workspaceDir = api.config?.agents?.defaults?.workspace;
  const call = (method, ctx, event, seconds) => {
    const context = { ...contextOf(ctx), requesterKey: requesterOf(api, ctx?.sessionKey) };
    return child.call(method, { ...context, workspaceDir: context.workspaceDir ?? workspaceDir }, event, seconds);
  };

  const complete = async (messages) => (await api.runtime.llm.complete({ messages, purpose: `${ID}.gate` })).text;
  const warned = new Set();
  const warn = (error) => {
    if (!warned.has(error.message)) api.logger?.warn(`${ID}: ${error.message}`);
    warned.add(error.message);
  };
  const forward = (name, method, seconds) =>
    api.on(name, async ({ prompt, currentUserMessage, messages } = {}, ctx = {}) => {
      if (api.runtime?.llm?.complete) child.complete = complete;
      const spoken = messages?.filter((message) => ["user", "assistant"].includes(message?.role)).slice(-400);
      try {
        const reset = name === "before_reset";
        const event = method === "prompt" ? { prompt, currentUserMessage } : { messages: spoken, reset };
        const result = await call(method, ctx, event, seconds);
        return method === "prompt" ? result : undefined;
      } catch (error) {
        warn(error);
      }
    });
  forward("before_prompt_build", "prompt", 8);
  forward("agent_end", "turn_end", 28);
  forward("before_compaction", "flush", 28);
  forward("before_reset", "flush", 28);

  // If this threw, the host would discard the tool's result.
  const addToResult = async ({ toolName, args, isError, result }, ctx) => {
    try {
      const hasFailed = isError || result.details?.exitCode;
      const error = hasFailed ? result.content.map((block) => block.text ?? "").join("\n") : "";
      const { text } = await call("tool_result", ctx, { tool_name: toolName, tool_input: args, error }, 4);
      if (text) return { result: { ...result, content: [...result.content, { type: "text", text }] } };
    } catch (error) {
      warn(error);
    }
  };
  api.registerAgentToolResultMiddleware?.(addToResult, { runtimes: ["openclaw"], matcher: runtime.watched });

  for (const { name, tool, description, parameters } of runtime.tools) {
    const forContext = (ctx) => ({
      name,
      label: name,
      description,
      parameters,
      async execute(_id, args) {
        const details = await call("tool", ctx, { tool, arguments: args }, 120);
        return { content: [{ type: "text", text: JSON.stringify(details) }], details };
      },
    });
    api.registerTool(forContext, { name });
  }

  const description = "Long-term memory in plain markdown";
  const print = async (method, event) => console.log(JSON.stringify(await call(method, {}, event, 600), null, 2));
  api.registerCli(
    ({ program }) => {
      const root = program.command(ID).description(description);
      root
        .command("search <query>")
        .description("Search memory")
        .action((query) => print("tool", { tool: "recall", arguments: { query } }));
      root
        .command("stats")
        .description("Sizes, budget headroom, and what waits")
        .action(() => print("tool", { tool: "stats" }));
      root
        .command("import [folder]")
        .description("Bring in a folder's memory; the workspace's by default")
        .action((folder) => print("import_memory", { source: folder && resolve(folder) }));
    },
    { descriptors: [{ name: ID, description, hasSubcommands: true }] },
  );
}

export default { id: ID, name: ID, register };
