// Stands in for OpenCode: loads the plugin, gives it a saved session and some events, and ends.
// Standard input is {plugin, history, events}. The arguments stand for OpenCode's own.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const { plugin, history, events } = JSON.parse(readFileSync(0, "utf8"));
const client = {
  session: { get: async () => ({ data: {} }), messages: async () => ({ data: history }) },
  tui: { showToast: async ({ body }) => console.error(body.message) },
};
const hooks = await (await import(pathToFileURL(plugin))).MemorySkill({ client, directory: process.cwd() });
await hooks.config({ provider: { corp: { options: { baseURL: "http://127.0.0.1:9" } } } });
for (const event of events) {
  if (event.message) await hooks["chat.message"]({ sessionID: "one" }, event);
  else await hooks.event({ event });
}
await hooks.dispose();
