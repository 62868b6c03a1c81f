// Turns OpenCode's events into `memory-skill hook opencode` calls. `memory-skill install opencode` writes this file.
import { spawn } from "node:child_process";

const { hook, server, watched, readers } = RUNTIME;
const NAME = "memory-skill";
const LAST_MESSAGES = 200;
const WITH_WORK = 40;
const LONGEST_ERROR = 20_000;
const REFUSAL = /^(?:\w*Error: )?The user rejected permission/;
const FEEDBACK = /^(?:\w*Error: )?The user rejected permission[^\n]*? with the following feedback: (.+)/s;

const markOf = (part) => part.metadata?.[NAME] ?? {};
const isSpoken = (part) => part.type === "text" && !part.synthetic && !part.ignored;
const isSummary = ({ info }) => info.role === "assistant" && info.summary && info.finish && !info.error;

const flags = process.argv.slice(2);
const isRun = /^(?:(?:--print-logs|--log-level[ =]\w+) )*run(?: |$)/.test(flags.join(" "));
const isHeadless = isRun && !flags.some((flag) => ["-i", "--interactive", "--mini"].includes(flag));

/** What the person typed in a message, without attached files, shell output or a command's template. */
function typedIn(parts) {
  const text = parts.filter(isSpoken).map((part) => markOf(part).typed ?? part.text).join("\n").trim();
  // `opencode run` puts quotes around an argument that has spaces.
  const quoted = parts.some((part) => markOf(part).quoted) && /^"((?:[^"]|(?<=\\)")*)"$/.exec(text);
  return quoted ? quoted[1].replaceAll('\\"', '"') : text;
}

/** What was said in one part of an assistant's message: its text, the user's reason for a refusal, or their answers. */
function saidIn(part) {
  const say = (role, content, time) => (content ? [{ role, content, time }] : []);
  if (isSpoken(part)) return part.time && !part.time.end ? [] : say("assistant", part.text, part.time?.end);
  if (part.type !== "tool") return [];
  const { status, error, input, metadata, time } = part.state;
  if (status === "error") return say("user", FEEDBACK.exec(error)?.[1], time?.end);
  if (status !== "completed" || part.tool !== "question" || !Array.isArray(metadata?.answers)) return [];
  return metadata.answers.flatMap((labels, n) => {
    const answer = say("user", [labels].flat().join(", "), time?.end);
    return answer.length ? [...say("assistant", input?.questions?.[n]?.question, time?.end), ...answer] : [];
  });
}

/** The steps of work in one part: a command that ran, failed or was refused, or a file that was edited. */
function stepsIn({ type, tool, state }) {
  if (type !== "tool" || !watched.includes(tool)) return [];
  const { command, filePath } = state.input ?? {};
  if (!command && !filePath) return [];
  if (state.status === "error") return REFUSAL.test(state.error) ? [{ refused: command ?? filePath }] : [];
  if (state.status !== "completed") return [];
  if (!command) return [{ edited: filePath }];
  return [state.metadata?.exit ? { failed: command, error: String(state.output).slice(0, LONGEST_ERROR) } : { ran: command }];
}

/** Keep a part of a message, if anything was said or done in it. */
function keepPart(session, part) {
  const kept = isSpoken(part) || saidIn(part).length ? part : { work: stepsIn(part) };
  if (kept.work?.length !== 0) session.messages.get(part.messageID)?.parts.set(part.id, kept);
}

function keepMessage(session, { info, parts }) {
  session.messages.set(info.id, { parts: new Map(), ...session.messages.get(info.id), info });
  for (const part of parts) keepPart(session, { ...part, messageID: info.id });
}

/** The conversation as the hook takes it. Reverted messages stay in it, marked, so that memory can take them back. */
function conversationOf(session) {
  const said = [];
  let scripted = false;
  let isPastRevert = false;
  for (const { info, parts, removed } of session.messages.values()) {
    const kept = [...parts.values()];
    const isUser = info.role === "user";
    isPastRevert ||= info.id === session.revert?.messageID;
    if (isUser && kept.length) scripted = kept.some((part) => markOf(part).scripted);
    if (info.summary === true) continue;
    const marks = { ...((removed || isPastRevert) && { rewound: true }), ...(scripted && { scripted }) };
    const done = (part) => [{ work: part.work ?? stepsIn(part) }, ...saidIn(part)];
    for (const { role, content, time, work } of isUser ? [{ role: "user", content: typedIn(kept) }] : kept.flatMap(done)) {
      if (work?.length && said.length) (said.at(-1).work ??= []).push(...work);
      if (content) said.push({ role, content, time: new Date(time ?? info.time.created).toISOString(), ...marks });
    }
  }
  // The work of earlier exchanges was sent when they ended.
  for (const message of said.slice(0, -WITH_WORK)) delete message.work;
  return said;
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
  let providers = {};
  const warn = (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  /** The conversation's model and its address, since only that provider may be asked to judge it. */
  function modelVariables({ model }) {
    return {
      MEMORY_SKILL_OPENCODE_MODEL: `${model?.providerID ?? ""}/${model?.modelID ?? ""}`,
      MEMORY_SKILL_OPENCODE_URL: providers[model?.providerID]?.options?.baseURL ?? "",
    };
  }

  /** The text to add, or the reason to hold a call, if any. A failure is shown to the user and never stops the turn. */
  function fire(name, session, fields) {
    const call = new Promise((resolve, reject) => {
      const env = { ...process.env, ...modelVariables(session) };
      const child = spawn(hook[0], hook.slice(1), { env, stdio: ["pipe", "pipe", "ignore"], windowsHide: true, timeout: 15_000 });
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
        const { additionalContext, permissionDecisionReason } = answer.hookSpecificOutput ?? {};
        return additionalContext ?? permissionDecisionReason ?? "";
      });
    running.add(call);
    return call;
  }

  async function open(id) {
    if (!sessions.has(id)) {
      const parent = (await client.session.get({ path: { id } })).data?.parentID;
      const ids = parent ? { session_id: (await open(parent)).ids.session_id, agent_id: id } : { session_id: id };
      sessions.set(id, { ids, messages: new Map() });
    }
    return sessions.get(id);
  }

  async function loadHistory(id, session) {
    const history = (await client.session.messages({ path: { id } })).data ?? [];
    for (const message of history) keepMessage(session, message);
    session.model ??= history.findLast(({ info }) => info.role === "user")?.info.model;
    return history;
  }

  const briefFor = (session) => (session.brief ??= fire(session.ids.agent_id ? "SubagentStart" : "SessionStart", session));

  function capture(name, session) {
    const messages = session.ids.agent_id ? [] : conversationOf(session).slice(-LAST_MESSAGES);
    return messages.length && fire(name, session, { messages });
  }

  return {
    async config(config) {
      (config.mcp ??= {})[NAME] ??= server;
      providers = config.provider ?? {};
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
      session.model = message.model;
      const history = await loadHistory(sessionID, session);
      for (const part of isRun ? parts.filter(isSpoken) : []) {
        part.metadata = { ...part.metadata, [NAME]: { ...markOf(part), quoted: true, scripted: isHeadless } };
      }
      session.revert = undefined;
      keepMessage(session, { info: message, parts });
      const prompt = typedIn(parts);
      const add = (is, text) => {
        const id = `${parts.at(-1).id}m`;
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true, ignored: true, metadata: { [NAME]: { is } } });
      };
      if (!parts.length) return;
      if (briefIn(history) === undefined) add("brief", await briefFor(session));
      const recalled = prompt && (await fire("UserPromptSubmit", session, { prompt }));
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

    // An MCP tool's name is its server's, an underscore and its own.
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (![...watched, ...readers].includes(tool) && !tool.includes("_")) return;
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const reason = await open(sessionID).then((session) => fire("PreToolUse", session, call), () => "");
      if (reason) throw new Error(reason);
    },

    async "tool.execute.after"({ tool, sessionID, args }, result) {
      if (!watched.includes(tool)) return;
      const tool_input = { command: args.command ?? args.patchText, file_path: args.filePath };
      const error = result.metadata?.exit ? result.output : "";
      const text = await fire("PostToolUse", await open(sessionID), { tool_name: tool, tool_input, error });
      if (text) result.output += `\n\n${text}`;
    },

    async "experimental.session.compacting"({ sessionID }) {
      const session = Object.assign(await open(sessionID), { compacting: true, brief: undefined });
      await capture("PreCompact", session);
    },

    async event({ event: { type, properties } }) {
      const { info, part, messageID } = properties ?? {};
      if (type === "session.updated" && info.revert && !sessions.has(info.id)) {
        await loadHistory(info.id, await open(info.id)); // the next prompt deletes what was reverted
      }
      const session = sessions.get(properties?.sessionID ?? part?.sessionID ?? info?.sessionID ?? info?.id);
      if (!session) return;
      if (type === "session.updated") session.revert = info.revert;
      if (type === "message.updated") keepMessage(session, { info, parts: [] });
      if (type === "message.part.updated") keepPart(session, part);
      if (type === "message.removed" && session.messages.has(messageID)) session.messages.get(messageID).removed = true;
      if (type === "session.idle") capture("Stop", session);
    },

    async dispose() {
      await Promise.all(running);
      await Promise.all([...sessions.values()].map((session) => capture("SessionEnd", session)));
    },
  };
};
