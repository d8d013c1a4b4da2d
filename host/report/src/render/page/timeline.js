// The timeline: a row for each run, which opens to what it was asked, read, changed and was denied.

const AT_ONCE = 200;
// With no more runs than this, those that changed something or were denied start open.
const FEW = 12;
const MOST_DEPTH = 4;
const entries = data.entries;
const LINE_CLASSES = { "+": "added", "-": "removed", " ": "same" };

function diffView({ lines, left_out: leftOut }) {
  const numbers = [0, 0];
  const row = (line) => {
    const sign = line[0];
    if (sign === "@") {
      numbers.splice(0, 2, ...line.slice(1).split(" ").map(Number));
      return numbers[0] + numbers[1] > 2 && el("div.gap", "⋯");
    }
    const before = sign === "+" ? "" : numbers[0]++;
    const after = sign === "-" ? "" : numbers[1]++;
    const ending = line.endsWith("\r\n") ? "CRLF" : !line.endsWith("\n") && "no line end";
    const text = el(
      "code",
      line.replace(/\r?\n$/, ""),
      sign !== " " && ending && el("i", ` ${ending}`),
    );
    return el(`div.${LINE_CLASSES[sign]}`, el("span", before), el("span", after), text);
  };
  return el(
    "div.diff",
    lines.map(row),
    leftOut > 0 && el("div.gap", `and ${count(leftOut, "more line")}`),
  );
}

function changeView({ path, kind, diff }) {
  const counts = diff && `, +${figure(diff.added)} −${figure(diff.removed)}`;
  const head = el("p", el("code", path), " ", el("span.role", kind, counts));
  return el("div.change", head, diff?.lines.length > 0 && diffView(diff));
}

function bodyView(entry) {
  const part = (heading, list, body) => {
    const [, more] = entry.left_out.find(([name]) => name === list) ?? [];
    return (
      entry[list].length > 0 && [
        el("h3", heading),
        body,
        more && el("p.note", `and ${figure(more)} more`),
      ]
    );
  };
  const value = (text) =>
    text.length > 80 || text.includes("\n") ? prose("pre", text) : el("code", text || '""');
  const fields = (list) => facts(entry[list].map(([name, text]) => [name, value(text)]));
  const rows = (list) =>
    el(
      "ul.plain",
      entry[list].map(([first, second]) =>
        el("li", el("code", first), " ", el("span.role", second)),
      ),
    );
  const denials = entry.denied.map(([what, hint]) =>
    el("p.flag.fail", what, el("span.hint", hint)),
  );
  const dropped =
    entry.dropped &&
    el("p.flag.odd", "It crashed or was stopped, so no workspace keeps these changes.");
  return el(
    "div.body",
    entry.withheld &&
      el(
        "p.flag.odd",
        "This run may hold a task's hidden files or answers. A page made with --include-hidden shows it.",
      ),
    entry.summary && prose(`p.text.flag.${tone(entry.result)}`, entry.summary),
    part("Denied", "denied", denials),
    part("Changed", "changed", [dropped, entry.changed.map(changeView)]),
    part("Asked", "asked", fields("asked")),
    part("Read", "read", rows("read")),
    part("Sent", "sent", rows("sent")),
    part("Gave", "gave", fields("gave")),
    el("h3", "Replay"),
    replayCommand(data.program, entry.run),
    fold("Grants and digests", facts(entry.facts)),
  );
}

function entryView(entry) {
  const brief = entry.asked.map(([name, text]) => `${name}=${text.slice(0, 100)}`).join(" ");
  const tally = (list, name) =>
    entry[list].length > 0 && el(name, `${figure(entry[list].length)} ${list}`);
  const summary = el(
    "summary",
    el("b", entry.name),
    el("code.input", brief.replace(/\s+/g, " ")),
    el(
      "span.tallies",
      tally("read", "span.pill"),
      tally("changed", "span.pill.blue"),
      tally("denied", "span.pill.fail"),
      pill(entry.result),
    ),
  );
  const details = el("details.call", summary);
  const fill = () => details.children.length === 1 && details.append(bodyView(entry));
  details.ontoggle = fill;
  entry.open = () => {
    fill();
    details.open = true;
    return details;
  };
  const isNotable = entries.length <= FEW && entry.changed.length + entry.denied.length > 0;
  if (isNotable || entries.length === 1) entry.open();
  const time = set(el("a.time", entry.started.slice(11, 19), el("span", duration(entry.seconds))), {
    href: `#run=${entry.run}`,
    title: `Started ${entry.started}. This links to the run.`,
  });
  return el(`li.depth${Math.min(entry.depth, MOST_DEPTH)}`, time, details);
}

const FILTERS = [
  ["All runs", () => true],
  ["Changed something", (entry) => entry.changed.length > 0],
  ["Was denied something", (entry) => entry.denied.length > 0],
  ["Did not end well", (entry) => tone(entry.result) !== "pass"],
];
const chosenFilter = offerFilters(byId("timeline-filter"), FILTERS, entries);
const view = byId("timeline-view");
let listed = entries;

function showUpTo(number) {
  view.append(...listed.slice(view.children.length, number).map(entryView));
  const shown = view.children.length;
  byId("timeline-more").hidden = shown === listed.length;
  const all = shown === entries.length ? "" : `${figure(shown)} of ${count(entries.length, "run")}`;
  byId("timeline-count").replaceChildren(all);
}

function update() {
  const matches = matcher(byId("timeline-search"));
  const text = (entry) => {
    entry.text ??= searchable(entry);
    return entry.text;
  };
  listed = entries.filter(chosenFilter()).filter((entry) => matches(() => text(entry)));
  view.replaceChildren();
  showUpTo(AT_ONCE);
}

// Opens the run that the address names, by its id or the start of that.
function showAddressed() {
  const run = new URLSearchParams(location.hash.slice(1)).get("run");
  const entry = run && entries.find((one) => one.run.startsWith(run));
  const missing = set(byId("timeline-missing"), { hidden: !run || Boolean(entry) });
  if (!run) return;
  if (!entry)
    return set(missing, { textContent: visible(`This page has no run ${run}.`) }).scrollIntoView();
  if (!listed.includes(entry)) {
    byId("timeline-search").value = "";
    byId("timeline-filter").selectedIndex = 0;
    update();
  }
  showUpTo(listed.indexOf(entry) + 1);
  entry.open().scrollIntoView();
}

for (const anchor of document.querySelectorAll("a[data-index]")) {
  anchor.href = `#run=${entries[anchor.dataset.index].run}`;
}
// A link to the run that the address already names changes no address.
addEventListener(
  "click",
  (event) => event.target.closest("a")?.hash === location.hash && showAddressed(),
);
addEventListener("hashchange", showAddressed);
byId("timeline-controls").hidden = entries.length < 2;
byId("timeline-search").oninput = update;
byId("timeline-filter").onchange = update;
byId("timeline-more").onclick = () => showUpTo(view.children.length + AT_ONCE);
update();
showAddressed();
