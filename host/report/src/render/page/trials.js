// The trials of a report or a comparison, and the addresses that name them.

const VERDICTS = ["pass", "fail", "undecided"];
const FAULTS = { "cut-off": "cut off", refused: "refused", "no-answer": "no answer" };
const PAGE = 20;
const compared = data.sides.length > 1;
const trials = data.trials;

trials.forEach((trial, index) => {
  trial.index = index;
  trial.side = index < data.sides[0].trials ? 0 : 1;
  trial.checks ??= [];
  const before = trials[index - 1];
  trial.place = before?.task === trial.task && before.side === trial.side ? before.place + 1 : 1;
});

// An entry is a row of the list: one trial, or the two of a pair.
for (const [a, b, parting] of data.pairs) {
  const entry = { trials: [trials[a], trials[b]], parting };
  for (const trial of entry.trials) trial.entry = entry;
}
const tasks = new Map();
for (const trial of trials) {
  trial.entry ??= { trials: [trial] };
  if (!tasks.has(trial.task))
    tasks.set(trial.task, { name: trial.task, group: trial.group, trials: [] });
  tasks.get(trial.task).trials.push(trial);
}
const names = new Intl.Collator("en", { numeric: true });
const tasksByName = [...tasks.values()].sort((a, b) => names.compare(a.name, b.name));
const entries = [
  ...new Set(tasksByName.flatMap((task) => task.trials.map((trial) => trial.entry))),
];

const passed = (trial) => trial.result === "pass";
const label = (trial) => trial.task + (trial.number == null ? "" : ` #${trial.number}`);
const checkOf = (code) => data.checks[Math.floor(code / 3)];

function outcome(trial) {
  const words = { task: "fail", infrastructure: "infrastructure", verifier: "verifier's error" };
  const own = words[trial.result] ?? trial.result.replace("-", " ");
  return ["budget", "invalid-action"].includes(trial.result) ? `fail: ${own}` : own;
}

const resultPills = (trial) => [
  pill(trial.result, outcome(trial)),
  trial.fault && el("span.pill", FAULTS[trial.fault]),
  trial.incident && pill("undecided", "incident"),
];

// A trial's address has its task and number, so it holds when the report is made again. A trial with
// no number goes by its place in its task.
function address(trial) {
  const [first] = trial.entry.trials;
  const parts = new URLSearchParams({ task: first.task });
  if (first.number == null) parts.set("place", first.place);
  else parts.set("trial", first.number);
  if (first.side === 1) parts.set("side", "B");
  return `#${parts}`;
}

function addressed(parts) {
  const isIt = (trial) =>
    parts.has("place")
      ? String(trial.place) === parts.get("place")
      : trial.number === parts.get("trial");
  const found = tasks.get(parts.get("task"))?.trials.filter(isIt) ?? [];
  return parts.get("side") === "B" ? found.at(-1) : found[0];
}

const link = (name, trial, text) => set(el(name, text), { href: address(trial) });

for (const anchor of document.querySelectorAll("a[data-index]")) {
  anchor.href = address(trials[anchor.dataset.index]);
}

// Draws one page of some items, so that the document stays small however many there are.
function paged(view, items, noun, draw, page = 0) {
  const first = page * PAGE;
  const shown = items.slice(first, first + PAGE);
  const turn = (name, to) =>
    set(el("button", name), {
      disabled: to < 0 || to * PAGE >= items.length,
      onclick: () => {
        paged(view, items, noun, draw, to);
        [...view.querySelectorAll(".pager button")].find((one) => one.textContent === name).focus();
      },
    });
  if (shown.length === 0) return view.replaceChildren(el("p.none", `No ${noun} matches.`));
  const where = `${figure(first + 1)}–${figure(first + shown.length)} of ${count(items.length, noun)}`;
  const turns = items.length > PAGE && [turn("Previous", page - 1), turn("Next", page + 1)];
  view.replaceChildren(draw(shown), el("div.pager", el("span", where), turns));
}
