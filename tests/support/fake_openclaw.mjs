// Loads the installed plugin against a fake host API and plays the steps given on standard input.
import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { plugin, options, workspace, reply, spawnedBy, config, steps } = JSON.parse(readFileSync(0, "utf8"));
const [handlers, tools, commands] = [{}, {}, {}];
const seen = { results: [], warnings: [], asked: [] };

let child;
subscribe("child_process", (message) => (child = message.process));

const command = (name) => {
  const self = { command, description: () => self, action: (run) => (commands[name.split(" ")[0]] = run) };
  return self;
};
// As in the real host, the model is lent only outside an event that is over.
const scope = new AsyncLocalStorage();
globalThis[Symbol.for("openclaw.detachedAsyncContext")] = new AsyncResource("detached");
const complete = async ({ messages }) => {
  if (scope.getStore()?.done) throw new Error("the event is over");
  seen.asked.push(messages);
  return { text: reply };
};
const getSessionEntry = ({ sessionKey }) => spawnedBy[sessionKey] && { spawnedBy: spawnedBy[sessionKey] };

(await import(pathToFileURL(`${plugin}/index.js`))).default.register({
  pluginConfig: options,
  config: { ...config, agents: { defaults: { workspace } } },
  runtime: { agent: { session: { getSessionEntry } }, ...(reply ? { llm: { complete } } : {}) },
  logger: { warn: (message) => seen.warnings.push(message) },
  on: (name, handler) => (handlers[name] = handler),
  registerHook: (name, handler) => (handlers[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (handlers.result = handler),
  registerTool: (factory, { name }) => (tools[name] = factory),
  registerCli: (add) => add({ program: { command } }),
});

const actions = {
  event: async ({ name, event, context }) => handlers[name](event, context),
  async tool({ name, event, context }) {
    const tool = tools[name](context);
    return (await tool.execute("call", tool.prepareArguments?.(event) ?? event)).details;
  },
  async bootstrap({ event, context }) {
    context.bootstrapFiles = event.map((name) => ({ name, path: `${workspace}/${name}` }));
    await handlers["agent:bootstrap"]({ context });
    return context.bootstrapFiles.map((file) => file.name);
  },
  async command({ name, event }) {
    let printed;
    console.log = (text) => (printed = JSON.parse(text));
    await commands[name](...event);
    return printed;
  },
  kill() {
    child.ref();
    return new Promise((resolve) => child.once("exit", () => resolve()).kill("SIGKILL"));
  },
};

for (const step of steps) {
  const result = await scope.run(step, actions[step.kind], step).catch((error) => ({ error: error.message }));
  seen.results.push(result ?? null);
  step.done = true;
}
process.stdout.write(JSON.stringify({ ...seen, tools: Object.keys(tools) }));
