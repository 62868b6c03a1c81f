"use strict";
// The server renders everything. This only opens editors, adds keys, and folds long texts.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const { more, less, stamp, stampUrl } = document.body.dataset;
const isTyping = () => all("form.editor").some((form) => !form.hidden);

function open(form) {
  form.hidden = false;
  form.querySelector("textarea").focus();
}

// A long text is cut at the end of a line, and gets a button for the rest.
function fold(texts) {
  const long = texts.filter((text) => text.scrollHeight > 12 * parseFloat(getComputedStyle(text).lineHeight));
  for (const text of long) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "more", textContent: more });
    button.onclick = () => (button.textContent = text.classList.toggle("folded") ? more : less);
    text.classList.add("folded");
    text.after(button);
  }
}
fold(all(".text").filter((text) => !text.closest(".whole")));

document.addEventListener("click", ({ target }) => {
  if (target.dataset.opens) open(document.getElementById(target.dataset.opens));
  if (target.matches(".close")) target.closest(".toast").remove();
  for (const menu of all("details.spaces")) menu.open &&= menu.contains(target);
});
document.addEventListener("reset", ({ target }) => {
  target.hidden = true;
  target.closest("article")?.focus();
});

// The page comes back to where it was, and a second click sends nothing twice.
let isSent = false;
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (isSent) return event.preventDefault();
  isSent = true;
  const place = all("article").indexOf(event.target.closest("article"));
  sessionStorage.setItem("place", JSON.stringify([location.pathname.slice(1) || "review", scrollY, place]));
});
addEventListener("pageshow", () => (isSent = false));

function move(step) {
  const items = all("article[tabindex]");
  const next = items[items.indexOf(document.activeElement.closest("article")) + step] ?? items.at(step > 0 ? -1 : 0);
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("keydown", (event) => {
  const form = event.target.closest("form.editor");
  if (event.isComposing) return;
  if (form && event.key === "Escape") return form.reset();
  if (form && event.key === "Enter" && (event.ctrlKey || event.metaKey)) return form.querySelector(".primary").click();
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey || event.altKey || event.repeat && !"jk".includes(event.key)) return;
  const within = event.key === "u" ? document : document.activeElement.closest("article");
  const button = within && all("[data-key]", within).find((each) => each.dataset.key === event.key);
  if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else if (event.key === "/") document.querySelector("input[type=search]")?.focus();
  else if (button) button.click();
  else return;
  event.preventDefault();
});

document.getElementById("filter")?.addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(/\s+/);
  for (const item of all(".list article")) item.hidden = !words.every((word) => item.textContent.toLowerCase().includes(word));
});

if (stamp) {
  const [view, top, place] = JSON.parse(sessionStorage.getItem("place")) ?? [];
  const items = all("article[tabindex]");
  const isBack = view === (location.pathname.slice(1) || "review");
  sessionStorage.removeItem("place");
  if (isBack) scrollTo(0, top);
  const first = document.querySelector("article.card") && (items[Math.max(isBack ? place : 0, 0)] ?? items.at(-1));
  first?.focus({ preventScroll: !isBack });
  for (const form of all("form.editor:not([hidden])")) open(form);
  // What was changed in an editor shows when the user comes back, unless they are in the middle of an edit here.
  addEventListener("focus", async () => {
    const now = await fetch(stampUrl).then((answer) => (answer.ok ? answer.text() : stamp), () => stamp);
    if (now !== stamp && !isTyping() && !isSent && !document.querySelector(".failure")) location.reload();
  });
}
