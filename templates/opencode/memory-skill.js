// Turns OpenCode's events into `memory-skill hook opencode` calls. `memory-skill install opencode` writes this file.
import { spawn } from "node:child_process";

const { hook, server, watched } = RUNTIME;
const NAME = "memory-skill";
const LAST_MESSAGES = 200;

const markOf = (part) => part.metadata?.[NAME] ?? {};
const isSummary = ({ info }) => info.role === "assistant" && info.summary && info.finish && !info.error;

/** What the person typed or the assistant answered, without attached files, shell output or a command's template. */
function spoken({ info, parts }) {
  const texts = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
  const text = texts.map((part) => markOf(part).typed ?? part.text).join("\n");
  // `opencode run` puts quotes around an argument that has spaces.
  const quoted = info.role === "user" && process.argv.includes("run") && /^"((?:[^"]|(?<=\\)")*)"$/.exec(text.trim());
  const content = quoted ? quoted[1].replaceAll('\\"', '"') : text;
  return content && info.summary !== true ? [{ role: info.role, content }] : [];
}

/** The brief that was given since the last compaction. */
function briefIn(messages) {
  const since = messages.findLast(isSummary)?.info.time.created ?? 0;
  const parts = messages.filter(({ info }) => info.time.created > since).flatMap((message) => message.parts);
  return parts.find((part) => markOf(part).is === "brief")?.text;
}

export const MemorySkill = async ({ client, directory }) => {
  // Installed both for the project and for the user, it would say everything twice.
  const served = (globalThis[Symbol.for(NAME)] ??= new WeakSet());
  if (served.has(client)) return {};
  served.add(client);

  const sessions = new Map();
  const running = new Set();
  const warn = (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  /** The text to add, if any. A failure is shown to the user and never stops the turn. */
  function fire(name, session, fields) {
    const call = new Promise((resolve, reject) => {
      const child = spawn(hook[0], hook.slice(1), { stdio: ["pipe", "pipe", "ignore"], windowsHide: true, timeout: 15_000 });
      let output = "";
      child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk));
      child.on("error", reject).on("close", () => resolve(output));
      child.stdin.on("error", reject).end(JSON.stringify({ hook_event_name: name, cwd: directory, ...session.ids, ...fields }));
    })
      .then(JSON.parse)
      .catch((error) => ({ systemMessage: `${NAME}: its hook failed (${error.message}). Run \`${NAME} doctor\`.` }))
      .then((answer) => {
        running.delete(call);
        if (answer.systemMessage) warn(answer.systemMessage);
        return answer.hookSpecificOutput?.additionalContext ?? "";
      });
    running.add(call);
    return call;
  }

  async function open(id) {
    if (!sessions.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      const ids = parent ? { session_id: (await open(parent)).ids.session_id, agent_id: id } : { session_id: id };
      sessions.set(id, { ids, said: [] });
    }
    return sessions.get(id);
  }

  const briefFor = (session) => (session.brief ??= fire(session.ids.agent_id ? "SubagentStart" : "SessionStart", session));
  const capture = (name, session) =>
    session?.said.length && !session.ids.agent_id && fire(name, session, { messages: session.said.slice(-LAST_MESSAGES) });

  return {
    async config(config) {
      (config.mcp ??= {})[NAME] ??= server;
    },

    async "command.execute.before"({ command, arguments: words }, { parts }) {
      for (const [n, part] of parts.filter((each) => each.type === "text").entries()) {
        part.metadata = { ...part.metadata, [NAME]: { typed: n ? "" : `/${command} ${words}`.trim() } };
      }
    },

    // Our text is saved with the prompt, so a resumed conversation gets the same bytes.
    // It is marked as ignored, which keeps it out of titles and summaries.
    async "chat.message"({ sessionID }, { message, parts }) {
      const session = await open(sessionID);
      const history = (await client.session.messages({ path: { id: sessionID } })).data ?? [];
      const typed = spoken({ info: message, parts });
      session.said = [...history.flatMap(spoken), ...typed];
      const add = (is, text) => {
        const id = `${parts.at(-1).id}m`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true, ignored: true, metadata: { [NAME]: { is } } });
      };
      if (!parts.length) return;
      if (briefIn(history) === undefined) add("brief", await briefFor(session));
      const recalled = typed.length && (await fire("UserPromptSubmit", session, { prompt: typed[0].content }));
      if (recalled) add("recall", recalled);
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      const first = messages.find(({ info }) => info.role === "user");
      if (!first) return;
      const session = await open(first.info.sessionID);
      if (session.compacting) return void (session.compacting = false);
      // After a compaction in the middle of a turn, no prompt has brought the brief yet.
      const brief = briefIn(messages) ?? (await briefFor(session));
      for (const message of messages) {
        message.parts = message.parts.map((part) => (markOf(part).is === "recall" ? { ...part, ignored: false } : part));
      }
      if (brief) first.parts.unshift({ type: "text", text: brief, synthetic: true });
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!watched.includes(tool)) return;
      const tool_input = { command: args.command ?? args.patchText, file_path: args.filePath };
      const error = result.metadata?.exit ? result.output : "";
      const text = await fire("PostToolUse", await open(sessionID), { tool_name: tool, tool_input, error });
      if (text) result.output += `\n\n${text}`;
    },

    async "experimental.text.complete"({ sessionID }, { text }) {
      const session = sessions.get(sessionID);
      if (session && !session.summarising) session.said.push({ role: "assistant", content: text });
    },

    async "experimental.session.compacting"({ sessionID }) {
      const session = Object.assign(await open(sessionID), { compacting: true, summarising: true, brief: undefined });
      await capture("PreCompact", session);
    },

    async event({ event: { type, properties } }) {
      const session = sessions.get(properties?.sessionID);
      if (session && (type === "session.compacted" || type === "session.idle")) session.summarising = false;
      if (type === "session.idle") capture("Stop", session);
    },

    async dispose() {
      await Promise.all(running);
      await Promise.all([...sessions.values()].map((session) => capture("SessionEnd", session)));
    },
  };
};
