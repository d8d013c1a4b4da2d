// The list of trials. In a comparison, the two trials of a pair share a row.

const anyTrial = (test) => (entry) => entry.trials.some(test);
const passedOnlyIn = (side) => (entry) =>
  entry.trials.length > 1 && passed(entry.trials[side]) && !passed(entry.trials[1 - side]);
const FAILURES = ["task", "budget", "invalid-action", "infrastructure", "verifier"];
const FILTERS = [
  [compared ? "All pairs" : "All trials", () => true],
  [compared ? "Either did not pass" : "Did not pass", anyTrial((trial) => !passed(trial))],
  [compared ? "Both passed" : "Passed", (entry) => entry.trials.every(passed)],
  ["Only one side passed", (entry) => passedOnlyIn(0)(entry) || passedOnlyIn(1)(entry)],
  ["Only A passed", passedOnlyIn(0)],
  ["Only B passed", passedOnlyIn(1)],
  ...FAILURES.map((kind) => [
    `Failure: ${kind.replace("-", " ")}`,
    anyTrial((trial) => trial.result === kind),
  ]),
  ...Object.entries(FAULTS).map(([fault, words]) => [
    `Reply: ${words}`,
    anyTrial((trial) => trial.fault === fault),
  ]),
  ["With an incident", anyTrial((trial) => trial.incident)],
];
const chosenFilter = offerFilters(byId("trials-filter"), FILTERS, entries);

// The columns of figures. Those that no trial has are left out, and a comparison has none.
const COLUMNS = [
  { name: "Score", value: (trial) => trial.score ?? Number(passed(trial)), key: "score" },
  {
    name: "Milestones",
    value: (trial) => (trial.milestones == null ? null : trial.reached / trial.milestones),
    show: (_, trial) => `${trial.reached}/${trial.milestones}`,
    key: "milestones",
  },
  { name: "Tokens", key: "tokens" },
  { name: "Calls", key: "calls" },
  { name: "Time", show: duration, key: "seconds" },
  { name: "Cost", key: "cost" },
]
  .filter(({ key }) => !compared && trials.some((trial) => trial[key]))
  .map((column) => ({ value: (trial) => trial[column.key], show: figure, ...column }));

let listed = entries;
// The column that the list is sorted by, and the direction: -1 for the largest first.
let sorting = null;

function heading(column) {
  const sign = sorting?.column === column ? sorting.sign : 0;
  const onclick = () => {
    sorting = sign > 0 ? null : { column, sign: sign ? 1 : -1 };
    updateList();
  };
  const title = `Sort by ${column.name.toLowerCase()}`;
  return el(
    "th.n",
    set(el("button.sort", column.name, [" ↓", "", " ↑"][sign + 1]), { onclick, title }),
  );
}

function resultCell(trial, side) {
  if (!trial) return el("td.result", el("span.side", side), el("span.role", "not run"));
  const why = trial.why != null && el("span.why", trial.why);
  return el("td.result", side && el("span.side", side), resultPills(trial), why);
}

function listRow(entry) {
  const [first] = entry.trials;
  const ofSide = (name, side) =>
    resultCell(
      entry.trials.find((trial) => trial.side === side),
      name,
    );
  const cell = ({ value, show }) =>
    el("td.n.figure", value(first) == null ? "–" : show(value(first), first));
  const results = compared ? ["A", "B"].map(ofSide) : resultCell(first);
  return el("tr", el("td.task", link("a", first, label(first))), results, COLUMNS.map(cell));
}

function drawList(shown) {
  const results = (compared ? ["A", "B"] : ["Result"]).map((name) => el("th", name));
  return table([el("th", "Trial"), results, COLUMNS.map(heading)], shown.map(listRow));
}

// All that a search can find a trial by: its label, its result, its runs, its checks and its trace.
function searchText(trial) {
  const detail = data.details[trial.index];
  const judges = detail?.record.checks?.map((check) => Object.keys(check.labels ?? {}));
  const shown = [
    label(trial),
    trial.group,
    outcome(trial),
    FAULTS[trial.fault],
    trial.why,
    trial.runs,
  ];
  const { steps, answer } = detail?.record.trace ?? {};
  const { run, checks } = detail?.record ?? {};
  // Each check is also `pass` or `fail`, which a search for a trial's result must not find.
  const said = checks?.map((check) => ({ ...check, verdict: "", role: "" }));
  return searchable([shown, run, said, judges, detail?.findings, steps, answer]);
}

function updateList() {
  const matches = matcher(byId("trials-search"));
  const test = chosenFilter();
  const text = (entry) => {
    entry.text ??= entry.trials.map(searchText).join("\n");
    return entry.text;
  };
  const wanted = byId("trials-search").value.trim().toLowerCase();
  const allowed = entries.filter(test);
  // A whole label finds its own trial, and not every one with the same digits.
  const named = wanted.includes(" #")
    ? allowed.filter(anyTrial((trial) => label(trial).toLowerCase() === wanted))
    : [];
  listed = named.length > 0 ? named : allowed.filter((entry) => matches(() => text(entry)));
  if (sorting) {
    const key = (entry) => {
      const value = sorting.column.value(entry.trials[0]);
      return value == null ? Number.MAX_VALUE : sorting.sign * value;
    };
    listed.sort((a, b) => key(a) - key(b));
  }
  paged(byId("trials-view"), listed, compared ? "pair" : "trial", drawList);
}

byId("trials-search").oninput = updateList;
byId("trials-filter").onchange = updateList;
addEventListener("hashchange", () => showAddressed(listed));
updateList();
showAddressed(listed);
