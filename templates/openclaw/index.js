// The OpenClaw plugin. It only forwards; the logic is in memory_skill/hosts/bridge.py.
// `memory-skill install openclaw` writes runtime.json and the manifests beside it.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Child } from "./child.js";
import { contextOf, noteSender } from "./context.js";

const ID = "memory-skill";
const runtime = JSON.parse(readFileSync(new URL("./runtime.json", import.meta.url), "utf8"));
// The host registers a plugin several times in one process.
const children = (globalThis[Symbol.for("memory-skill.children")] ??= new Map());

const HOST_SEARCHES = ["memory_search", "memory_get"];
const FILE_TOOLS = ["read", "write", "edit", "apply_patch"];

/** The host checks arguments against the schema first, and would refuse a list that a model sent as a string. */
function withLists({ properties }, args) {
  const asList = (text) => {
    try {
      return [JSON.parse(text)].flat();
    } catch {
      return text.split(",").map((item) => item.trim());
    }
  };
  const isList = (name, value) => properties[name]?.type === "array" && typeof value === "string";
  return Object.fromEntries(Object.entries(args ?? {}).map(([name, it]) => [name, isList(name, it) ? asList(it) : it]));
}

function register(api) {
  const options = api.pluginConfig ?? {};
  const key = JSON.stringify(options);
  if (!children.has(key)) children.set(key, new Child(runtime, options));
  const child = children.get(key);
  const call = (method, ctx, event, seconds) => child.call(method, contextOf(api, ctx), event, seconds);

  // A gateway refuses its model to work that began in a turn that is over, as capture does. Its SDK has no way out of a turn.
  const complete = async (messages) => {
    const ask = () => api.runtime.llm.complete({ messages, purpose: `${ID}.gate` });
    return (await (globalThis[Symbol.for("openclaw.detachedAsyncContext")]?.runInAsyncScope(ask) ?? ask())).text;
  };
  const warned = new Set();
  const warn = (error) => {
    if (!warned.has(error.message)) api.logger?.warn(`${ID}: ${error.message}`);
    warned.add(error.message);
  };
  const forward = (name, method, seconds) =>
    api.on(name, async ({ prompt, currentUserMessage, messages } = {}, ctx = {}) => {
      if (api.runtime?.llm?.complete) child.complete = complete;
      if (method === "prompt") noteSender(api, ctx);
      const spoken = messages?.flatMap(forMemory).slice(-800);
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

  // The host also injects and searches the owner's files by itself. If it is unknown who asks, they are withheld.
  const withheld = async (ctx, files) => {
    const { senderId, requesterKey } = contextOf(api, ctx);
    if (!senderId && !/:(direct|dm):/.test(requesterKey)) return {};
    try {
      const result = await call("withheld", ctx, { files }, 8);
      if (result.notice) warn({ message: result.notice });
      return result;
    } catch (error) {
      warn(error);
      return { files: files.filter((file) => /memory|USER\.md/i.test(file)), reason: `${ID}: ${error.message}` };
    }
  };
  api.on("before_model_resolve", (_event, ctx) => noteSender(api, ctx));
  const filterFiles = async ({ context }) => {
    const { files } = await withheld(context, context.bootstrapFiles.map((file) => file.path));
    context.bootstrapFiles = context.bootstrapFiles.filter((file) => !files?.includes(file.path));
  };
  api.registerHook?.("agent:bootstrap", filterFiles, { name: `${ID}-senders` });
  const keptFromSender = async ({ toolName, params, derivedPaths = [] }, ctx) => {
    const isSearch = HOST_SEARCHES.includes(toolName);
    if (!isSearch && !FILE_TOOLS.includes(toolName)) return;
    const named = [params.path, params.file_path, ...derivedPaths].filter((path) => typeof path === "string");
    const { files, reason } = await withheld(ctx, isSearch ? ["MEMORY.md"] : named);
    return files?.length && reason;
  };
  // If this threw, the host would refuse the call. An MCP tool has two underscores in its name.
  const heldByGuard = async ({ toolName, params }, ctx) => {
    if (![...runtime.watched, ...runtime.readers].includes(toolName) && !toolName.includes("__")) return;
    return call("before_call", ctx, { tool_name: toolName, tool_input: params }, 4).then(({ reason }) => reason, warn);
  };
  api.on("before_tool_call", async (event, ctx) => {
    const blockReason = (await keptFromSender(event, ctx)) || (await heldByGuard(event, ctx));
    if (blockReason) return { block: true, blockReason };
  });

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

  for (const { name, tool, description, parameters } of options.tools === "all" ? runtime.tools : runtime.core) {
    const forContext = (ctx) => ({
      name,
      label: name,
      description,
      parameters,
      prepareArguments: (args) => withLists(parameters, args),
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

/** A message as memory may see it. A tool's result keeps its output only if the call failed. */
function forMemory(message) {
  const { role, toolCallId, isError, details, content } = message ?? {};
  if (role !== "toolResult") return ["user", "assistant"].includes(role) ? [message] : [];
  return [{ role, toolCallId, ...((isError || details?.exitCode) && { isError: true, content }) }];
}

export default { id: ID, name: ID, register };
