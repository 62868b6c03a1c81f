"use strict";
// Memory text becomes text nodes. Only `markdown` sets HTML, which the program has rendered and escaped.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const entries = new Map(data.entries.map((entry) => [entry.id, entry]));
const kept = data.entries.filter((entry) => !entry.draft);
const inBrief = new Set(data.brief.shown);
const ticks = new Map();
const DAY = 86400000;
const PAGE = 10;
const MOST_SOURCES = 3;
const MOST_NODES = 80;
const LONGEST_IN_CMD = 8191;
let shell = navigator.platform.startsWith("Win") ? "PowerShell" : "bash";

const tr = (message, ...values) => data.messages[message].replace(/\{\}/g, () => values.shift().toLocaleString("en"));
const cut = (text, length) => ([...text].length > length ? `${[...text].slice(0, length).join("")}…` : text);
const isNew = (entry) => Date.parse(data.today) - Date.parse(entry.date) < 7 * DAY;
const VERDICTS = { accept: tr("Accept"), reject: tr("Reject"), forget: tr("Forget") };

function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties);
  element.append(...children.filter(Boolean));
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const markdown = (rendered) => html("div", { className: "text", innerHTML: rendered });
const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? html("code", "", part) : part));
const button = (label, onclick, className = "") => html("button", { onclick, className }, label);
const select = (id, ariaLabel, options, oninput) => html("select", { id, ariaLabel, oninput }, ...options.map(([value, label]) => new Option(label, value)));
const panel = (id, title, ...children) => byId("panels").append(html("section", { id }, html("h2", "", title), ...children));
const chip = (title, count, onclick) => byId("chips").append(button(`${title} (${count})`, onclick));

function paged(items, draw, size = PAGE) {
  const list = html("div", "");
  const more = button("", () => show(5 * size), "more");
  function show(count) {
    list.append(...items.slice(list.childElementCount, list.childElementCount + count).map(draw));
    Object.assign(more, { hidden: list.childElementCount === items.length, textContent: tr("Show more ({} left)", items.length - list.childElementCount) });
  }
  show(size);
  return html("div", "", list, more);
}

// Ticks and commands.

const command = (words) => data.shells[shell].join(` ${words} `);

async function copy(text, source) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // An editor's preview pane, or a page served without https, has only the old way.
    document.addEventListener("copy", (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault()), { once: true });
    if (!document.execCommand("copy")) return prompt(tr("Copy the command"), text);
  }
  source.dataset.note = tr("Copied");
  setTimeout(() => delete source.dataset.note, 1500);
}

function copier(label, words, className) {
  const element = button(label, () => copy(command(words()), element), className);
  element.title = tr("Copy the command");
  return element;
}

function tickedWords() {
  const named = Object.keys(VERDICTS).map((verdict) => [verdict, [...ticks.keys()].filter((id) => ticks.get(id) === verdict)]);
  // Quoted, since PowerShell reads a bare comma as a list.
  return ["review", ...named.filter(([, ids]) => ids.length).map(([verdict, ids]) => `--${verdict}="${ids.join(",")}"`)].join(" ");
}

function tick(ids, verdict) {
  for (const id of ids) verdict ? ticks.set(id, verdict) : ticks.delete(id);
  for (const item of document.querySelectorAll("[data-id]")) showTick(item);
  const text = (byId("command").textContent = command(tickedWords()));
  byId("ticked").textContent = text.length > LONGEST_IN_CMD ? tr("{} ticked: too many for cmd, so use PowerShell or bash", ticks.size) : tr("{} ticked", ticks.size);
  byId("tray").hidden = !ticks.size;
}

const ownWords = (id) => `review ${ticks.get(id) ?? "accept"} ${id}`;

function showTick(item) {
  const { id } = item.dataset;
  for (const box of item.querySelectorAll("input")) box.checked = ticks.get(id) === box.value;
  item.querySelector(".command")?.replaceChildren(command(ownWords(id)));
  return item;
}

function tickable(id, verdicts, ...children) {
  const box = (value) => html("label", value, html("input", { type: "checkbox", value, onchange: ({ target }) => tick([id], target.checked && value) }), VERDICTS[value]);
  const item = html("article", "", html("div", "", ...children), html("div", "ticks", ...verdicts.map(box)));
  item.dataset.id = id;
  return showTick(item);
}

function drawTray() {
  const differ = new Set(Object.values(data.shells).map(String)).size > 1;
  const shells = select("shell", tr("Your shell"), Object.keys(data.shells).map((name) => [name, name]), () => ((shell = shells.value), tick([])));
  shells.value = shell;
  document.body.append(html("footer", { id: "tray", hidden: true },
    html("div", "row", html("b", { id: "ticked", ariaLive: "polite" }), html("span", "dim grow", tr("Run it in a terminal, in any folder. Then make the report again.")),
      button(tr("Untick all"), () => tick([...ticks.keys()])), differ && shells, copier(tr("Copy the command"), tickedWords, "primary")),
    html("pre", { id: "command" })));
}

// What waits.

function drawEntry(entry, ...notes) {
  const facts = [entry.date, entry.type, entry.origin, entry.author, entry.scope === "global" && tr("global"),
    !entry.draft && { private: tr("private"), shareable: tr("shareable") }[entry.visibility], ...notes, !(entry.draft && entry.turn) && entry.place, entry.id];
  const turn = entry.turn && copier(tr("copy the command that shows the conversation"), () => `fetch ${entry.turn}`, "link");
  return html("div", "entry", !entry.draft && entry.heading !== entry.type && entry.heading && html("div", "dim", entry.heading), markdown(entry.html),
    ...[entry.status, ...entry.warnings].map((warning) => warning && html("div", "dim removed", warning)),
    html("div", "dim facts", ...[...facts, turn].filter(Boolean).map((fact) => html("span", "", fact))));
}

const quoted = (title, entry) => entry && html("blockquote", "", html("b", "dim", title), drawEntry(entry));

function drawProposal({ id, group, kind, reason, html: wording, sources, diff }, withReason) {
  const shown = sources.map((source) => drawEntry(entries.get(source)));
  // Where entries disagree, the last is the one that holds now.
  if (group === "outdated" && shown.length > 1) shown.forEach((entry, n) => entry.prepend(html("b", "dim", n + 1 < shown.length ? tr("Older") : tr("Newer"))));
  const rest = shown.splice(MOST_SOURCES - 1, Math.max(shown.length - MOST_SOURCES, 0));
  if (rest.length) shown.splice(-1, 0, html("details", "", html("summary", "dim", tr("{} more entries", rest.length)), ...rest));
  const lines = diff.split("\n").map((row) => html("div", { "+": "added", "-": "removed" }[row[0]] ?? "", row));
  const files = new Set([...diff.matchAll(/^--- (.+)\n\+\+\+ (.+)/gm)].map(([, from, to]) => (to === "/dev/null" ? from : to).split("/").at(-1)));
  const older = group === "draft" ? kept.filter((entry) => entry.outdatedBy === id) : [];
  return tickable(id, ["accept", "reject"],
    withReason && html("p", "reason", html("b", "kind", kind), ...withCode(reason)),
    ...(wording && shown.length ? [markdown(wording), html("blockquote", "", html("b", "dim", tr("Based on")), ...shown)] : [wording && markdown(wording), ...shown]),
    ...older.map((entry) => quoted(tr("It may outdate"), entry)),
    diff && html("details", "", html("summary", "dim", files.size ? tr("Accepting changes {}", [...files].join(", ")) : tr("What accepting changes")), html("pre", "", ...lines)),
    copier("", () => ownWords(id), "command link"));
}

function drawWaiting() {
  const titles = { outdated: tr("Possibly outdated"), draft: tr("Drafts"), proposal: tr("Proposals"), aged: tr("Not mentioned for long") };
  for (const [group, title] of Object.entries(titles)) {
    const items = data.proposals.filter((proposal) => proposal.group === group);
    if (!items.length) continue;
    const alike = items.length > 1 && items.every(({ kind, reason }) => kind === items[0].kind && reason === items[0].reason);
    // Only those on the page, so that nothing is decided unseen.
    const tickAll = (verdict) => () => tick([...byId(group).querySelectorAll("article")].map((item) => item.dataset.id), verdict);
    panel(group, `${title} (${items.length})`,
      (alike || (items.length > 1 && group !== "outdated")) && html("div", "row", html("span", "dim grow", ...withCode(alike ? items[0].reason : "")),
        group !== "outdated" && button(tr("Accept all shown"), tickAll("accept")), button(tr("Reject all shown"), tickAll("reject"))),
      paged(items, (item) => drawProposal(item, !alike)));
    chip(title, items.length, () => byId(group).scrollIntoView());
  }
  if (!data.problems.length) return;
  panel("problems", `${tr("Problems")} (${data.problems.length})`, paged(data.problems, ({ path, line, message }) => html("p", "", html("code", "", `${path}:${line}`), " ", ...withCode(message))));
  chip(tr("Problems"), data.problems.length, () => byId("problems").scrollIntoView());
}

// What is remembered.

const FILTERS = {
  all: [tr("Everything"), () => true],
  week: [tr("The last 7 days"), isNew],
  brief: [tr("In the brief"), (entry) => inBrief.has(entry.id)],
  omitted: [tr("Left out of the brief"), (entry) => !inBrief.has(entry.id) && !entry.status],
  marked: [tr("Possibly outdated"), (entry) => !entry.status && (entry.outdatedBy || entry.warnings.length)],
  history: [tr("No longer holds"), (entry) => entry.status],
};

function showInList(words, show) {
  for (const [id, value] of Object.entries({ words, show, type: "" })) byId(id).value = value;
  drawRows();
  byId("list").scrollIntoView();
}

function drawRows() {
  const [words, type, wanted] = [byId("words").value.toLowerCase().split(/\s+/), byId("type").value, FILTERS[byId("show").value][1]];
  const found = kept.filter((entry) => {
    const text = `${entry.id} ${entry.content} ${entry.heading} ${entry.place}`.toLowerCase();
    return wanted(entry) && (!type || entry.type === type) && words.every((word) => text.includes(word));
  });
  found.sort(byId("order").value === "date" ? (a, b) => (b.date ?? "").localeCompare(a.date ?? "") : (a, b) => !b.status - !a.status || b.score - a.score);
  byId("rows").replaceChildren(paged(found, (entry) => tickable(entry.id, ["forget"],
    drawEntry(entry, inBrief.has(entry.id) && tr("in the brief"), byId("order").value === "score" && tr("score {}", entry.score)),
    quoted(tr("Possibly outdated by"), entries.get(entry.outdatedBy)))));
  byId("count").textContent = tr("{} of {} entries", found.length, kept.length);
}

function drawList() {
  if (!kept.length) return;
  const types = [...new Set(kept.map((entry) => entry.type))].sort().map((type) => [type, type]);
  panel("list", tr("Entries"), html("div", "row",
    html("input", { id: "words", className: "grow", type: "search", placeholder: tr("Filter by words, id or file"), oninput: drawRows }),
    select("type", tr("All types"), [["", tr("All types")], ...types], drawRows),
    select("show", tr("Filter"), Object.entries(FILTERS).map(([key, [label]]) => [key, label]), drawRows),
    select("order", tr("Order"), [["date", tr("Newest first")], ["score", tr("By score")]], drawRows),
    html("span", { id: "count", className: "dim", ariaLive: "polite" })), html("div", { id: "rows" }));
  drawRows();
  if (kept.some(isNew)) chip(tr("The last 7 days"), kept.filter(isNew).length, () => showInList("", "week"));
}

function drawInjections() {
  if (!data.injections.length) return;
  const moments = { prompt: tr("on a prompt"), call: tr("before a tool call"), error: tr("after an error"), held: tr("holding a call") };
  const draw = ({ time, moment, why, id }) => html("article", "", html("div", "",
    html("div", "dim", `${time.slice(0, 16).replace("T", " ")} ${why ? tr("{}, for: {}", moments[moment], why) : moments[moment]}`), drawEntry(entries.get(id))));
  const advice = tr("To correct one, use `memory-skill update ID` with new text, `--paths` or `--commands`. A higher `recall_threshold` gives less.");
  panel("injected", tr("Injected lately, and why"), html("p", "dim", ...withCode(advice)), paged(data.injections, draw, 5));
}

function drawBrief() {
  if (!data.entries.length) return;
  const { text, budget, omitted } = data.brief;
  const files = (data.stats.spaces ?? []).map((space) => [space.scope === "global" ? tr("Global MEMORY.md") : "MEMORY.md", space.long_term_chars, space.long_term_budget]);
  const meters = [[tr("Brief"), [...text].length, budget], ...files].filter(([, used]) => used).map(([title, used, most]) =>
    html("div", "grow", `${title} `, html("span", used > most ? "dim removed" : "dim", tr("{} of {} characters", used, most)), html("progress", { max: most, value: used, className: used > most ? "over" : "" })));
  panel("brief", tr("The brief, as the agent sees it"), html("div", "row", ...meters), html("pre", { tabIndex: 0 }, text),
    omitted && button(tr("See what was left out"), () => showInList("", "omitted")));
}

function drawHeader() {
  document.title = tr("Memory of {}", data.project);
  const advice = data.proposals.length ? tr("Tick what you decide, then copy one command. This page changes nothing itself.")
    : kept.length ? tr("Nothing waits for review. `memory-skill compact` looks for what could be tidied.")
      : tr("Nothing is remembered yet. `memory-skill install` connects your agent, and `memory-skill store` saves a first note.");
  document.body.append(html("header", "", html("h1", "", document.title), html("p", "dim", tr("As of {}", data.today)),
    html("p", "", ...withCode(advice)), html("nav", { id: "chips", className: "row" })), html("main", { id: "panels" }));
}

function drawActivity() {
  const days = kept.filter((entry) => entry.date).map((entry) => Date.parse(entry.date) / DAY).sort((a, b) => a - b);
  if (new Set(days).size < 2) return;
  const first = days[0];
  const step = [1, 7, 30, 365].find((size) => (days.at(-1) - first) / size < 130) ?? 3650;
  const counts = Array(Math.floor((days.at(-1) - first) / step) + 1).fill(0);
  for (const day of days) counts[Math.floor((day - first) / step)]++;
  const most = Math.max(...counts);
  const width = Math.min(560 / counts.length, 48);
  const date = (day) => new Date(day * DAY).toISOString().slice(0, 10);
  const bars = counts.map((count, n) =>
    svg("rect", { x: n * width, y: 200 - (176 * count) / most, width: width * 0.8, height: (176 * count) / most }, svg("title", {}, `${date(first + n * step)}: ${count}`)));
  panel("activity", tr("Activity"), svg("svg", { viewBox: "0 0 560 220", role: "img", "aria-label": tr("Activity") }, ...bars,
    svg("text", { y: 12 }, step === 1 ? tr("Entries a day; at most {}", most) : tr("Entries every {} days; at most {}", step, most)),
    svg("text", { y: 216 }, `${date(first)} – ${date(days.at(-1))}`)));
}

// Springs along the edges and repulsion between nodes, from a fixed start so that the picture is stable.
function layOut(ids, edges) {
  const nodes = new Map(ids.map((id, n) => [id, { x: Math.cos(n * 2.4) * (20 + 3 * n), y: Math.sin(n * 2.4) * (20 + 3 * n) }]));
  const all = [...nodes.values()];
  const pull = (a, b, force) => {
    const [dx, dy] = [(b.x - a.x) * force, (b.y - a.y) * force];
    Object.assign(a, { x: a.x + dx, y: a.y + dy });
    Object.assign(b, { x: b.x - dx, y: b.y - dy });
  };
  for (let round = 0; round < 200; round++) {
    all.forEach((a, n) => all.slice(n + 1).forEach((b) => pull(a, b, -Math.min(0.5, 150 / ((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + 1)))));
    for (const edge of edges) pull(nodes.get(edge.from), nodes.get(edge.to), 0.04);
    for (const node of all) pull(node, { x: 0, y: 0 }, 0.03);
  }
  for (const [axis, margin, size] of [["x", 80, 400], ["y", 28, 250]]) {
    const low = Math.min(...all.map((node) => node[axis]));
    const span = Math.max(...all.map((node) => node[axis])) - low || 1;
    for (const node of all) node[axis] = margin + (size * (node[axis] - low)) / span;
  }
  return nodes;
}

function drawGraph() {
  if (!data.edges.length) return;
  const ids = new Set();
  const edges = data.edges.toSorted((a, b) => b.strength - a.strength).filter((edge) => ids.size < MOST_NODES && ids.add(edge.from).add(edge.to));
  const nodes = layOut([...ids], edges);
  const labelled = ids.size <= 14;
  const lines = edges.flatMap((edge) => {
    const [a, b] = [nodes.get(edge.from), nodes.get(edge.to)];
    const line = svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y, "marker-end": "url(#arrow)" }, svg("title", {}, `${edge.type} (${edge.strength})`));
    return labelled ? [line, svg("text", { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 - 4, "text-anchor": "middle" }, edge.type)] : [line];
  });
  const dots = [...nodes].map(([id, { x, y }]) => {
    const { content } = entries.get(id);
    const label = labelled ? cut(content, /[\u3400-\u9fff]/.test(content.slice(0, 24)) ? 12 : 24) : "";
    const dot = svg("g", { class: "node" }, svg("title", {}, cut(content, 200)), svg("circle", { cx: x, cy: y, r: 5 }), svg("text", { x, y: y - 10, "text-anchor": "middle" }, label));
    dot.onclick = () => showInList(id, "all");
    return dot;
  });
  const arrow = svg("marker", { id: "arrow", refX: 14, refY: 4, markerWidth: 8, markerHeight: 8, orient: "auto" }, svg("path", { d: "M0 0L8 4L0 8z" }));
  panel("graph", tr("Relations"), svg("svg", { viewBox: "0 0 560 300", role: "img", "aria-label": tr("Relations") }, arrow, ...lines, ...dots),
    edges.length < data.edges.length && html("p", "dim", tr("The strongest {} of {}.", edges.length, data.edges.length)));
}

for (const draw of [drawHeader, drawTray, drawWaiting, drawList, drawInjections, drawBrief, drawActivity, drawGraph]) draw();
