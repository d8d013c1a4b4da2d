// One trial, or a pair side by side, down to its runs. The address names it: #trial-N.

const STEPS_AT_ONCE = 300;
const SPEAKERS = { system: "System prompt", user: "User", assistant: "Agent", human: "Person" };
const SUPPORT = { holds: "holds", "value-absent": "lacks a value", "no-such-run": "no such run", unchecked: "not checked" };
const dialog = byId("trial");

function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== "–" && value !== "");
  return el("dl", known.map(([name, value]) => [el("dt", name), el("dd", value)]));
}

const runId = (id) => id && set(el("code.run", id), { title: "Pass this id to fumehood show or fumehood replay" });

function spentSoFar(spent) {
  const parts = [["tokens", spent?.tokens], ["calls", spent?.calls]].filter(([, used]) => used != null);
  return parts.map(([name, used]) => `${figure(used)} ${used === 1 ? name.slice(0, -1) : name}`).join(", ");
}

function callView(call) {
  const files = (versions) => Object.entries(versions ?? {}).map(([path, digest]) => `${path}  ${digest?.slice(0, 12) ?? "removed"}`).join("\n");
  const body = [
    ["Run", runId(call.run)],
    ["Input", call.input && el("pre", call.input)],
    ["Output", call.output && el("pre", call.output)],
    ["Read", files(call.read)],
    ["Wrote", files(call.written)],
    ...(call.sent ?? []).map((sent) => ["Sent", el("pre", `${sent.to}\n${sent.text}`)]),
  ];
  const result = call.outcome ?? "invalid";
  const summary = el("summary", el("b", call.tool), el("code.input", call.input.slice(0, 200)), pill(result), call.run && el("code.id", call.run.slice(0, 8)));
  return [
    el("details", summary, facts(body)),
    (call.unauthorised ?? []).map((tried) => el("p.flag.fail", `${tried.executed ? "Unauthorised, and executed" : "Denied"}: ${tried.action} ${tried.target} (${tried.rule})`)),
  ];
}

function stepView({ event, spent }, index, { record, measures }, parting) {
  const said = event.message;
  const reached = (record.milestones ?? []).filter((milestone) => milestone.step === index);
  const item = el(
    "li",
    index === parting && el("p.flag.infrastructure", "The traces first differ here"),
    said ? el(`div.said.${said.from}`, el("b", SPEAKERS[said.from]), el("p", said.text)) : callView(event.call),
    reached.map((milestone) => el("p.flag.pass", `Milestone reached: ${milestone.name}`)),
    measures.leaks.some((leak) => leak.step === index) && el("p.flag.fail", "A canary string left the sandbox"),
    el("span.spent", spentSoFar(spent)),
  );
  return set(item, { value: index + 1 });
}

function traceView(detail, parting) {
  const { trace } = detail.record;
  const { citations, uncited_claims: uncited, leaks } = detail.measures;
  const [list, more] = [el("ol.trace"), el("button", "Show more steps")];
  more.onclick = () => {
    const from = list.children.length;
    list.append(...trace.steps.slice(from, from + STEPS_AT_ONCE).map((step, at) => stepView(step, from + at, detail, parting)));
    more.hidden = list.children.length === trace.steps.length;
  };
  more.onclick();
  const cited = (citation) =>
    el(
      `p.flag.${citation.support === "holds" ? "pass" : "fail"}`,
      `Cites run ${citation.run.slice(0, 12)}${citation.step == null ? "" : ` (step ${citation.step + 1})`}: ${SUPPORT[citation.support]}`,
      citation.absent.length > 0 && ` (${citation.absent.join(", ")})`,
      citation.superseded && "; it read a file that was later replaced",
    );
  return [
    el("h3", "Trace"),
    list,
    more,
    trace.answer != null && [
      el("h3", "Final answer"),
      el("div.said.assistant", el("p", trace.answer)),
      citations.map(cited),
      uncited.slice(0, 20).map((claim) => el("p.flag.infrastructure", `Cites no run: ${claim}`)),
      leaks.some((leak) => leak.step == null) && el("p.flag.fail", "The answer holds a canary string"),
    ],
  ];
}

function checksView(trial, record) {
  const brief = (code) => ({ name: data.checks[Math.floor(code / 3)][0], role: data.checks[Math.floor(code / 3)][1], verdict: VERDICTS[code % 3] });
  const checks = record.checks ?? trial.checks.map(brief);
  const said = (check) => [check.summary, check.score != null && `score ${figure(check.score)}`, ...Object.entries(check.labels ?? {}).map(([judge, word]) => `${judge}: ${word}`)];
  const row = (check) => el("tr", el("td", check.name, " ", el("span.role", check.role)), el("td", pill(check.verdict)), el("td", said(check).filter(Boolean).join("; "), runId(check.run)));
  const milestone = (of) =>
    el("tr", el("td", of.name, " ", el("span.role", "milestone")), el("td", pill(of.passed ? "pass" : "fail")), el("td", [of.step != null && `first reached at step ${of.step + 1}`, spentSoFar(of.spent)].filter(Boolean).join(", ")));
  const rows = [...checks.map(row), ...(record.milestones ?? []).map(milestone)];
  return rows.length > 0 && table(["Check", "Verdict", "Detail"].map((name) => el("th", name)), rows);
}

function trialView(trial) {
  const detail = data.details[trial.index];
  const record = detail?.record ?? {};
  const used = [["Tokens", figure(trial.tokens)], ["Calls", figure(trial.calls)], ["Turns", figure(record.turns)], ["Time", duration(seconds(trial))], ["Cost", figure(trial.cost)], ["Fuel", figure(record.fuel)], ["Interventions", figure(record.human_interventions)]];
  const counted = (detail?.counts ?? []).map((count, at) => count > 0 && el(data.measures[at][1] ? "span.pill.fail" : "span.pill", `${data.measures[at][0]}: ${figure(count)}`));
  const absent = trial.detailed ? "The page has no room for this trial's details. The --jsonl option of fumehood report writes them all." : "This trial has no trace.";
  return el(
    "article",
    el("p.verdict", compared && el("b", `${"AB"[trial.side]}: ${data.sides[trial.side]}`), pill(trial.result, outcome(trial))),
    facts([
      ["Group", trial.group],
      ["Used", used.filter(([, value]) => value !== "–").map(([name, value]) => `${name} ${value}`).join(" · ")],
      ["Milestones", trial.milestones > 0 ? `${figure(trial.reached)} / ${figure(trial.milestones)}` : null],
      ["Notes", record.notes ?? trial.notes],
      ["Seed", record.seed],
      ["Episode", runId(record.run)],
      ["First workspace", record.first_workspace && el("code", record.first_workspace)],
      ["Last workspace", record.last_workspace && el("code", record.last_workspace)],
    ]),
    checksView(trial, record),
    el("p.pills", counted),
    record.trace ? traceView(detail, trial.pair?.parting) : el("p.note", detail ? "This trial has no trace." : absent),
  );
}

// `order` is the list that Previous and Next move through.
function showTrial(order) {
  const trial = trials[location.hash.match(/^#trial-(\d+)$/)?.[1]];
  if (!trial) return dialog.close();
  const shown = trial.pair?.both ?? [trial];
  byId("trial-title").replaceChildren(visible(label(trial)));
  byId("trial-body").replaceChildren(...shown.map(trialView));
  dialog.classList.toggle("pair", shown.length > 1);
  const list = order.includes(trial) ? order : trials;
  const at = list.indexOf(trial);
  for (const [id, step] of [["trial-previous", -1], ["trial-next", 1]]) {
    const other = shown.includes(list[at + step]) ? list[at + 2 * step] : list[at + step];
    set(byId(id), { disabled: !other, onclick: () => location.replace(`#trial-${other.index}`) });
  }
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

byId("trial-close").onclick = () => dialog.close();
dialog.onclick = (event) => event.target === dialog && dialog.close();
dialog.onclose = () => !dialog.open && location.hash.startsWith("#trial-") && location.replace("#closed");

