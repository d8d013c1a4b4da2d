// What every page's script starts with: its data, and the parts that it is built from.
// The page joins its scripts into one module. Text is never parsed as markup.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const set = Object.assign;

// Characters that would hide or reorder the text around them are written out.
const visible = (text) =>
  text
    .replaceAll("\r\n", "\n")
    .replace(
      /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (c) => `\\u{${c.codePointAt(0).toString(16)}}`,
    );

// el("td.n", "text", child, [more]) makes an element. Children that are null or false are left out.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child == null || child === false) continue;
    element.append(child instanceof Node ? child : visible(String(child)));
  }
  return element;
}

const smallNumber = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const largeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const figure = (value) => (Math.abs(value) < 100 ? smallNumber : largeNumber).format(value);
const count = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

function duration(seconds) {
  if (seconds < 1) return `${figure(seconds * 1000)} ms`;
  if (seconds < 120) return `${figure(seconds)} s`;
  return seconds < 7200 ? `${figure(seconds / 60)} min` : `${figure(seconds / 3600)} h`;
}

// The class that colours a result: good, bad, or neither because nothing was judged.
function tone(result) {
  if (["pass", "ok"].includes(result)) return "pass";
  return ["infrastructure", "verifier", "undecided"].includes(result) ? "odd" : "fail";
}

const pill = (result, text = result) => el(`span.pill.${tone(result)}`, text);
const table = (head, rows) =>
  el("div.scroll", el("table", el("thead", el("tr", head)), el("tbody", rows)));
const fold = (heading, ...body) => el("details.fold", el("summary", heading), body);

// A list of names and values, without those that have no value.
function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false && value !== "");
  return (
    known.length > 0 &&
    el(
      "dl",
      known.map(([name, value]) => [el("dt", name), el("dd", value)]),
    )
  );
}

// A long text shows its start and its end, where an answer or an error is. A button opens the rest.
function prose(kind, text) {
  const name = /^(```| {4}|\t)/m.test(text) ? `${kind}.code` : kind;
  const lines = text.split("\n");
  const startLength = Math.min(200, lines.slice(0, 3).join("\n").length);
  const endLength = Math.min(400, lines.slice(-8).join("\n").length);
  const between = text.length - startLength - endLength;
  if (between < 400) return el(name, text);
  const view = el(name);
  const open = set(el("button.more", `Show ${count(between, "more character")}`), {
    onclick: () => view.replaceChildren(visible(text)),
  });
  // The end starts at a word.
  const end = text
    .slice(-endLength - 1)
    .replace(/^\S{0,30}\s/, "")
    .toWellFormed();
  view.append(visible(text.slice(0, startLength).toWellFormed()), open, visible(end));
  return view;
}

// Gives a command its button. Where a page may not write to the clipboard, that selects the command.
function copiable(command) {
  const code = command.querySelector("code");
  const button = el("button.copy", "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => button.replaceChildren("Copy"), 1500);
  };
  command.append(button);
  return command;
}

// The command that replays a run. A file of trials may have anything as an id, and that stays text.
function replayCommand(program, run) {
  if (!/^[0-9a-f]{8,64}$/i.test(run)) return el("code", run);
  return copiable(el("div.command", el("code", `${program} replay ${run}`)));
}

// Whether every word in a search box is in some text. `text` is only called if there is a word.
function matcher(input) {
  const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text().includes(word));
}

// All the texts in a value, in lower case, to search in.
function searchable(value) {
  if (typeof value === "string") return value.toLowerCase();
  return value && typeof value === "object" ? Object.values(value).map(searchable).join("\n") : "";
}

// Fills a menu with those filters, each a name and a test, that some item passes.
function offerFilters(menu, filters, items) {
  filters.forEach(([name, test], value) => {
    const found = items.filter(test).length;
    if (found > 0) menu.append(set(el("option", `${name} (${figure(found)})`), { value }));
  });
  return () => filters[menu.value || 0][1];
}

document.querySelectorAll(".command").forEach(copiable);
addEventListener("beforeprint", () => {
  for (const closed of document.querySelectorAll("main details.fold")) closed.open = true;
});
