// Loads the installed plugin against a fake host API and plays the steps given on standard input.
import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { plugin, options, workspace, reply, spawnedBy, steps } = JSON.parse(readFileSync(0, "utf8"));
const [handlers, tools, commands] = [{}, {}, {}];
const seen = { results: [], warnings: [], asked: [] };

let child;
subscribe("child_process", (message) => (child = message.process));

const command = (name) => {
  const self = { command, description: () => self, action: (run) => (commands[name.split(" ")[0]] = run) };
  return self;
};
const complete = async ({ messages }) => {
  seen.asked.push(messages);
  return { text: reply };
};
const getSessionEntry = ({ sessionKey }) => spawnedBy[sessionKey] && { spawnedBy: spawnedBy[sessionKey] };

(await import(pathToFileURL(`${plugin}/index.js`))).default.register({
  pluginConfig: options,
  config: { agents: { defaults: { workspace } } },
  runtime: { agent: { session: { getSessionEntry } }, ...(reply ? { llm: { complete } } : {}) },
  logger: { warn: (message) => seen.warnings.push(message) },
  on: (name, handler) => (handlers[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (handlers.result = handler),
  registerTool: (factory, { name }) => (tools[name] = factory),
  registerCli: (add) => add({ program: { command } }),
});

const actions = {
  event: ({ name, event, context }) => handlers[name](event, context),
  tool: async ({ name, event, context }) => (await tools[name](context).execute("call", event)).details,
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
  seen.results.push((await actions[step.kind](step).catch((error) => ({ error: error.message }))) ?? null);
}
process.stdout.write(JSON.stringify({ ...seen, tools: Object.keys(tools) }));
