// The dialog that shows the trial which the address names, or a pair side by side.

const dialog = byId("trial");
const WITHHELD = {
  details:
    "This task hides its answers or cases. A page made with --include-hidden has all that its checks said.",
  run: "The bundle came without this task's checks, so they cannot be replayed from it.",
};

function caseView(failed, program) {
  const body = facts([
    ["Input", failed.input != null && prose("pre", failed.input || "(empty)")],
    ["Result", prose("pre", failed.result)],
    ["Replay", failed.run && replayCommand(program, failed.run)],
  ]);
  return el("div.case", el("b", `Case ${failed.case} failed`), body);
}

function checkView(check, finding, program) {
  const labels = Object.entries(check.labels ?? {}).map(([judge, word]) => `${judge}: ${word}`);
  const isPartial = ![undefined, 0, 1].includes(check.score) && check.summary;
  const said = [
    finding !== check.verdict && finding,
    isPartial && `score ${figure(check.score)}`,
    ...labels,
  ].filter(Boolean);
  return el(
    "li",
    el("p", pill(check.verdict), el("b", check.name), " ", el("span.role", check.role)),
    said.length > 0 && el("p.text", said.join("; ")),
    (check.failed_cases ?? []).map((failed) => caseView(failed, program)),
  );
}

function milestoneView({ name, passed, step, spent }) {
  const when = [step != null && `first reached at step ${step + 1}`, spentSoFar(spent)]
    .filter(Boolean)
    .join(", ");
  return el(
    "li",
    el(
      "p",
      pill(passed ? "pass" : "fail"),
      el("b", name),
      " ",
      el("span.role", "milestone", when && `, ${when}`),
    ),
  );
}

function checksView(trial, detail, program) {
  const brief = (code) => ({
    name: checkOf(code)[0],
    role: checkOf(code)[1],
    verdict: VERDICTS[code % 3],
  });
  const checks = detail?.record.checks ?? trial.checks.map(brief);
  const items = checks.map((check, at) => checkView(check, detail?.findings[at], program));
  items.push(...(detail?.record.milestones ?? []).map(milestoneView));
  const withheld = checks.find(
    (check) => check.withheld === "run" || (check.withheld && check.verdict !== "pass"),
  )?.withheld;
  return (
    items.length > 0 && [
      el("h3", "Checks"),
      el("ul.checks", items),
      withheld && el("p.note", WITHHELD[withheld]),
    ]
  );
}

function replayView(trial, record, program) {
  const checks = (record.checks ?? []).filter((check) => check.withheld !== "run");
  const runs = [["The episode", record.run], ...checks.map((check) => [check.name, check.run])];
  runs.push(...(trial.runs ?? []).map((run) => ["A run", run]));
  const commands = facts(runs.map(([name, run]) => [name, run && replayCommand(program, run)]));
  return commands && [el("h3", "Replay"), el("div.replay", commands)];
}

function usage(trial, record) {
  const used = [
    trial.group,
    trial.tokens != null && count(trial.tokens, "token"),
    trial.calls > 0 && count(trial.calls, "call"),
    record.turns > 1 && count(record.turns, "turn"),
    trial.seconds != null && duration(trial.seconds),
    trial.cost != null && `cost ${figure(trial.cost)}`,
    trial.milestones != null &&
      `${figure(trial.reached)} of ${count(trial.milestones, "milestone")}`,
  ];
  return el("p.note", used.filter(Boolean).join(" · "));
}

function particulars(detail) {
  const { record, counts } = detail;
  const measured = (counts ?? []).map((number, at) => [
    data.measures[at][0],
    number > 0 && figure(number),
  ]);
  const list = facts([
    ...measured,
    ["Interventions", record.human_interventions > 0 && figure(record.human_interventions)],
    ["Fuel", record.fuel != null && figure(record.fuel)],
    ["Seed", record.seed],
    ["First workspace", record.first_workspace && el("code", record.first_workspace)],
    ["Last workspace", record.last_workspace && el("code", record.last_workspace)],
  ]);
  return list && fold("Measures and digests", list);
}

function trialView(trial) {
  const detail = data.details[trial.index];
  const record = detail?.record ?? {};
  const { name, program } = data.sides[trial.side];
  const absent = trial.runs
    ? "The page has no room for this trial's details. The option --jsonl of fumehood report writes them all."
    : "This trial has no trace.";
  return el(
    "article",
    el("p.verdict", compared && el("b", `${"AB"[trial.side]}: ${name}`), resultPills(trial)),
    usage(trial, record),
    trial.why && prose(`p.text.flag.${passed(trial) ? "plain" : tone(trial.result)}`, trial.why),
    record.trace
      ? [promptView(record.trace, trial.entry.parting), replyView(trial, detail)]
      : el("p.none", absent),
    checksView(trial, detail, program),
    record.trace && stepsView(detail, program, trial.entry.parting),
    replayView(trial, record, program),
    detail && particulars(detail),
  );
}

// Says that an address names no trial, and offers those of its task.
function missingView(parts) {
  if (!parts.has("task"))
    return el(
      "article",
      el(
        "p",
        "This link gives a position, which may now be another trial's. Find the trial in the list.",
      ),
    );
  const task = tasks.get(parts.get("task"));
  if (!task) return el("article", el("p", `This page has no task named ${parts.get("task")}.`));
  const number = parts.get("trial") ?? parts.get("place");
  const others = [...new Set(task.trials.map((trial) => trial.entry.trials[0]))].slice(0, 100);
  return el(
    "article",
    el(
      "p",
      number == null
        ? `The task ${task.name} has these trials:`
        : `The task ${task.name} has no trial ${number} in this page. It has:`,
    ),
    el(
      "ul",
      others.map((trial) => el("li", link("a", trial, label(trial)))),
    ),
  );
}

const namesTrial = () => /^#(task=|trial-\d)/.test(location.hash);

// `listed` has the entries that Previous and Next move through, unless this one is not among them.
function showAddressed(listed) {
  if (!namesTrial()) return dialog.close();
  const parts = new URLSearchParams(location.hash.slice(1));
  const entry = addressed(parts)?.entry;
  const order = listed.includes(entry) ? listed : entries;
  const at = order.indexOf(entry);
  byId("trial-title").replaceChildren(visible(entry ? label(entry.trials[0]) : "No such trial"));
  byId("trial-place").replaceChildren(entry ? `${figure(at + 1)} of ${figure(order.length)}` : "");
  byId("trial-body").replaceChildren(
    ...(entry ? entry.trials.map(trialView) : [missingView(parts)]),
  );
  dialog.classList.toggle("pair", entry?.trials.length > 1);
  const turn = (id, other) =>
    set(byId(id), { disabled: !other, onclick: () => location.replace(address(other.trials[0])) });
  turn("trial-previous", entry && order[at - 1]);
  turn("trial-next", entry && order[at + 1]);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

byId("trial-close").onclick = () => dialog.close();
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => !dialog.open && namesTrial() && location.replace("#closed"));
addEventListener("keydown", (event) => {
  const id = { ArrowLeft: "trial-previous", ArrowRight: "trial-next" }[event.key];
  if (id && dialog.open && !(event.altKey || event.metaKey || event.shiftKey)) byId(id).click();
});
