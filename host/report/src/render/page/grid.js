// The grid: a row for each task, with a square for each of its trials.

const MOST_MARKS = 30;
// With more checks than this on a page of the grid, each row names its own.
const MOST_COLUMNS = 4;
const SIGNS = { pass: "✓", fail: "×", odd: "!" };

const ofSide = (task, side) => task.trials.filter((trial) => trial.side === side);
const rate = (some) => some.filter(passed).length / some.length;
// B's rate less A's. It is not a number for a task that only one side has.
const change = (task) => rate(ofSide(task, 1)) - rate(ofSide(task, 0));

function marks(some, side) {
  const mark = (trial) => {
    const title = visible(`${label(trial)}: ${outcome(trial)}`);
    const square = link(`a.mark.${tone(trial.result)}`, trial, SIGNS[tone(trial.result)]);
    return set(square, { title, ariaLabel: title });
  };
  const more = some.length - MOST_MARKS;
  return el(
    "td.marks",
    side && el("span.side", side),
    el(
      "span.tally",
      some.length ? `${figure(some.filter(passed).length)}/${figure(some.length)}` : "not run",
    ),
    some.slice(0, MOST_MARKS).map(mark),
    more > 0 && el("span.role", ` +${figure(more)}`),
  );
}

// How many of a task's trials passed each of its checks.
function passesByCheck(task) {
  const passes = new Map();
  for (const code of task.trials.flatMap((trial) => trial.checks)) {
    passes.set(checkOf(code), (passes.get(checkOf(code)) ?? 0) + Number(code % 3 === 0));
  }
  return passes;
}

function heat(name, passes, task, ...before) {
  const all = task.trials.length;
  const level = passes === 0 ? "never" : passes === all ? "always" : "sometimes";
  return el(`${name}.${level}`, before, `${figure(passes)}/${figure(all)}`);
}

const taskCell = (task) =>
  el("td.task", task.name, task.group != null && el("span.role", task.group));

function drawChecks(shown) {
  const passes = shown.map(passesByCheck);
  const present = data.checks.filter((check) => passes.some((own) => own.has(check)));
  // A task's lone check only repeats its squares.
  const columns = passes.some((own) => own.size > 1) ? present : [];
  const hasColumns = columns.length <= MOST_COLUMNS;
  const cells = (own, task) => {
    const chips = () =>
      [...own].map(([[name], number]) => heat("span.pill", number, task, `${name} `));
    const cell = (check) =>
      el("td.check.n", own.has(check) ? heat("span.pill", own.get(check), task) : "–");
    return hasColumns ? columns.map(cell) : el("td.check.chips", chips());
  };
  const heads = columns.map(([name, role]) => el("th.n", name, el("span.role", role)));
  return table(
    [el("th", "Task"), el("th", "Trials"), hasColumns ? heads : el("th", "Checks passed")],
    shown.map((task, at) => el("tr", taskCell(task), marks(task.trials), cells(passes[at], task))),
  );
}

function drawChanges(shown) {
  const changeCell = (points) => {
    const text = `${points > 0 ? "+" : "−"}${figure(Math.abs(points))}`;
    return el(
      "td.n",
      points
        ? pill(points > 0 ? "pass" : "fail", text)
        : el("span.role", points === 0 ? "same" : "–"),
    );
  };
  const row = (task) =>
    el(
      "tr",
      taskCell(task),
      marks(ofSide(task, 0), "A"),
      marks(ofSide(task, 1), "B"),
      changeCell(100 * change(task)),
    );
  return table(
    [el("th", "Task"), el("th", "A"), el("th", "B"), el("th.n", "B − A, in points")],
    shown.map(row),
  );
}

// Each order's name, and what it sorts by. Tasks that tie stay in order of name.
const ORDERS = compared
  ? [
      ["Largest change first", (task) => -Math.abs(change(task) || 0)],
      ["Losses first", (task) => change(task) || 0],
      ["Gains first", (task) => -(change(task) || 0)],
      ["By name", () => 0],
    ]
  : [
      ["Lowest success first", (task) => rate(task.trials)],
      ["Highest success first", (task) => -rate(task.trials)],
      ["By name", () => 0],
    ];

function updateGrid() {
  const matches = matcher(byId("grid-search"));
  const [, key] = ORDERS[byId("grid-order").selectedIndex];
  const found = tasksByName.filter((task) => matches(() => searchable([task.name, task.group])));
  const keys = new Map(found.map((task) => [task, key(task)]));
  found.sort((a, b) => keys.get(a) - keys.get(b));
  paged(byId("grid-view"), found, "task", compared ? drawChanges : drawChecks);
}

byId("grid-order").append(...ORDERS.map(([name]) => el("option", name)));
byId("grid-search").oninput = updateGrid;
byId("grid-order").onchange = updateGrid;
updateGrid();
