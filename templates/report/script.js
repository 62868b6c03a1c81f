"use strict";
// Memory text only ever becomes text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const entries = new Map(data.entries.map((entry) => [entry.id, entry]));
const number = (value) => value.toLocaleString("en");
const cut = (text, length) => ([...text].length > length ? `${[...text].slice(0, length).join("")}…` : text);
const PAGE = 100;
const MOST_LISTED = 30;
const MOST_NODES = 80;

function html(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function showInList(words, show) {
  byId("words").value = words;
  byId("show").value = show;
  byId("type").value = "";
  drawRows(PAGE);
  byId("list").scrollIntoView();
}

function drawSummary() {
  document.title = byId("title").textContent = `Memory of ${data.project}`;
  const { entries: live, history, relations, spaces = [] } = data.stats;
  byId("subtitle").textContent = `${number(live)} entries, ${number(history)} kept as history, ${number(relations)} relations, on ${data.today}`;
  const budgets = spaces.map((space) => [`${space.scope === "global" ? "Global" : "Project"} MEMORY.md`, space.long_term_chars, space.long_term_budget]);
  for (const [title, used, budget] of [["Brief", [...data.brief.text].length, data.brief.budget], ...budgets]) {
    const fill = html("div", used > budget ? "over" : "");
    fill.style.width = `${Math.min(100, (100 * used) / budget)}%`;
    const amount = html("div", "dim", `${number(used)} of ${number(budget)} characters`);
    byId("meters").append(html("div", "meter", title, amount, html("div", "bar", fill)));
  }
  byId("brief").textContent = data.brief.text;
  if (data.brief.omitted) {
    const button = html("button", "", `See what was left out (${number(data.brief.omitted)})`);
    button.onclick = () => showInList("", "omitted");
    byId("omitted").append(button);
  }
}

function drawAttention() {
  const line = (entry, note = "") => html("p", "", cut(entry.content, 160), html("span", "dim", ` ${note} ${entry.id}`));
  const diff = (text) =>
    html("pre", "", ...text.split("\n").map((row) => html("div", { "+": "added", "-": "removed" }[row[0]] ?? "", row)));
  const proposal = ({ id, kind, reason, diff: text }) =>
    html("div", "", html("p", "", html("b", "", kind), ` ${reason}`), diff(text), html("p", "", html("code", "", `memory-skill review accept ${id}`)));
  const groups = [
    ["Problems", data.problems, (problem) => html("p", "", html("code", "", `${problem.path}:${problem.line}`), ` ${problem.message}`), Infinity],
    ["Contradictions", data.contradictions, ([older, newer]) => html("div", "", line(entries.get(older), "older"), line(entries.get(newer), "newer")), MOST_LISTED],
    ["Proposals", data.proposals, proposal, Infinity],
    ["Stale entries", data.entries.filter((entry) => entry.stale), (entry) => line(entry, entry.stale), MOST_LISTED],
  ];
  for (const [title, items, draw, most] of groups.filter((group) => group[1].length)) {
    const rest = items.length > most ? [html("p", "dim", `and ${number(items.length - most)} more`)] : [];
    byId("attention").append(html("h3", "", `${title} (${number(items.length)})`), ...items.slice(0, most).map(draw), ...rest);
  }
  if (!byId("attention").childElementCount) byId("attention").append(html("p", "dim", "No proposals, problems, contradictions or stale entries."));
}

function drawInjections() {
  const moments = { prompt: "on a prompt", call: "before a tool call", error: "after an error" };
  for (const { time, moment, why, id } of data.injections) {
    const { content, place } = entries.get(id);
    const occasion = `${time} ${moments[moment] ?? moment}${why && `, for: ${why}`}`;
    byId("injections").append(html("p", "", cut(content, 200), html("div", "dim", `${occasion} · ${place} · `, html("code", "", id))));
  }
  byId("injected").hidden = !data.injections.length;
}

function drawActivity() {
  const DAY = 86400000;
  const days = data.entries.filter((entry) => entry.date).map((entry) => Date.parse(entry.date) / DAY).sort((a, b) => a - b);
  if (!days.length) return byId("activity").append(html("p", "dim", "No dated entries yet."));
  const first = days[0];
  const step = [1, 7, 30, 365].find((size) => (days.at(-1) - first) / size < 130) ?? 3650;
  const counts = Array(Math.floor((days.at(-1) - first) / step) + 1).fill(0);
  for (const day of days) counts[Math.floor((day - first) / step)]++;
  const most = Math.max(...counts);
  const width = Math.min(560 / counts.length, 48);
  const date = (day) => new Date(day * DAY).toISOString().slice(0, 10);
  const bars = counts.map((count, n) =>
    svg("rect", { x: n * width, y: 200 - (176 * count) / most, width: width * 0.8, height: (176 * count) / most }, svg("title", {}, `${date(first + n * step)}: ${count}`)));
  byId("activity").append(svg("svg", { viewBox: "0 0 560 220", role: "img", "aria-label": "Entries over time" }, ...bars,
    svg("text", { y: 12 }, `Entries ${step === 1 ? "a day" : `every ${step} days`}; at most ${number(most)}`),
    svg("text", { y: 216 }, days.length > 1 ? `${date(first)} to ${date(days.at(-1))}` : date(first))));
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
  if (!data.edges.length) return byId("graph").append(html("p", "dim", "No relations yet. `memory-skill connect` or a [[wikilink]] adds one."));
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
  byId("graph").append(svg("svg", { viewBox: "0 0 560 300", role: "img", "aria-label": "Relations between entries" }, arrow, ...lines, ...dots));
  if (edges.length < data.edges.length) byId("graph").append(html("p", "dim", `The strongest ${edges.length} of ${number(data.edges.length)}.`));
}

function drawRows(limit) {
  const words = byId("words").value.toLowerCase().split(/\s+/);
  const type = byId("type").value;
  const wanted = {
    all: () => true,
    brief: (entry) => entry.inBrief,
    omitted: (entry) => !entry.inBrief && entry.status === "active",
    history: (entry) => entry.status !== "active",
    stale: (entry) => entry.stale,
  }[byId("show").value];
  const found = data.entries.filter((entry) => {
    const text = `${entry.id} ${entry.content} ${entry.heading} ${entry.place}`.toLowerCase();
    return wanted(entry) && (!type || entry.type === type) && words.every((word) => text.includes(word));
  });
  const byDate = (a, b) => (b.date ?? "").localeCompare(a.date ?? "");
  found.sort(byId("order").value === "date" ? byDate : (a, b) => (b.status === "active") - (a.status === "active") || b.score - a.score);
  byId("rows").replaceChildren(...found.slice(0, limit).map((entry) => {
    const notes = [entry.id, entry.origin, entry.scope === "global" && "global", entry.visibility !== "normal" && entry.visibility, entry.inBrief && "in the brief"];
    return html("tr", "",
      html("td", "", entry.score.toFixed(2)),
      html("td", "", entry.date ?? "–"),
      html("td", "", entry.type, html("div", "dim removed", entry.status === "active" ? "" : entry.status)),
      html("td", "", html("div", "dim", entry.heading), html("div", "text", entry.content)),
      html("td", "dim", entry.place, html("div", "", notes.filter(Boolean).join(", "))));
  }));
  byId("count").textContent = `${number(found.length)} of ${number(data.entries.length)}`;
  Object.assign(byId("more"), { hidden: found.length <= limit, onclick: () => drawRows(limit + 5 * PAGE) });
}

for (const type of new Set(data.entries.map((entry) => entry.type).sort())) byId("type").append(new Option(type));
for (const id of ["words", "type", "show", "order"]) byId(id).oninput = () => drawRows(PAGE);
drawSummary();
drawAttention();
drawInjections();
drawActivity();
drawGraph();
drawRows(PAGE);
