// What Python is told about an event: its chat, its sender, and the settings that say who the owner is.

// Each session's current sender and workspace, since not every event names them.
const senders = (globalThis[Symbol.for("memory-skill.senders")] ??= new Map());

/** A session, then the ones that spawned it. A sub-agent's own key does not show whom it works for. */
function lineOf(api, sessionKey) {
  const line = [sessionKey];
  try {
    while (line.length < 10 && line.at(-1)?.includes(":subagent:")) {
      line.push(api.runtime.agent.session.getSessionEntry({ sessionKey: line.at(-1) }).spawnedBy);
    }
  } catch {
    // it ends with a sub-agent, whose chat is unknown
  }
  return line;
}

function senderIn(ctx) {
  const senderId = ctx.senderId ?? ctx.requesterSenderId;
  return senderId ? { senderId, channel: ctx.channel ?? ctx.messageChannel ?? ctx.messageProvider } : undefined;
}

/** At the start of a turn. One that only follows up, such as a sub-agent's report, stays the last sender's. */
export function noteSender(api, ctx = {}) {
  const { sessionKey, trigger, inputProvenance } = ctx;
  const followsUp = ["memory", "overflow"].includes(trigger) || inputProvenance?.kind === "inter_session";
  const known = lineOf(api, sessionKey).map((key) => senders.get(key)).find(Boolean);
  const sender = sessionKey?.includes(":subagent:") || followsUp ? (known ?? senderIn(ctx)) : senderIn(ctx);
  senders.set(sessionKey, { ...sender, workspaceDir: ctx.workspaceDir });
}

export function contextOf(api, ctx = {}) {
  const { agentId, sessionKey, sessionId, trigger, inputProvenance } = ctx;
  const { agents, commands, session, channels = {} } = api.runtime?.config?.current?.() ?? api.config ?? {};
  const admitted = Object.entries(channels).map(([name, channel]) => [name, { allowFrom: channel?.allowFrom }]);
  return {
    ...{ agentId, sessionKey, sessionId, trigger, inputProvenance },
    ...(senderIn(ctx) ?? senders.get(sessionKey)),
    requesterKey: lineOf(api, sessionKey).at(-1),
    workspaceDir: ctx.workspaceDir ?? senders.get(sessionKey)?.workspaceDir ?? agents?.defaults?.workspace,
    config: {
      commands: { ownerAllowFrom: commands?.ownerAllowFrom },
      session: { dmScope: session?.dmScope, identityLinks: session?.identityLinks },
      channels: Object.fromEntries(admitted),
    },
  };
}
