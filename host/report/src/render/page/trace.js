// What an agent was asked, said and did in one trial.

const STEPS_AT_ONCE = 300;
const SPEAKERS = { system: "System prompt", user: "User", assistant: "Agent", human: "Person" };
const SUPPORT = {
  holds: "holds",
  "value-absent": "lacks a value",
  "no-such-run": "no such run",
  unchecked: "not checked",
};
const FAULT_NOTES = {
  "cut-off": "It was cut off here, at the limit on one reply's tokens.",
  refused: "The model, or its provider's filter, refused.",
};

function spentSoFar(spent) {
  const parts = [
    spent?.tokens != null && count(spent.tokens, "token"),
    spent?.calls != null && count(spent.calls, "call"),
  ];
  return parts.filter(Boolean).join(", ");
}

const reasoning = (thinking) =>
  thinking && fold(`Reasoning, ${count(thinking.length, "character")}`, prose("p.text", thinking));

function callView(call, program) {
  const files = (versions) =>
    Object.entries(versions ?? {})
      .map(([path, digest]) => (digest == null ? `${path} (removed)` : path))
      .join("\n");
  const body = facts([
    ["Input", call.input && prose("pre", call.input)],
    ["Output", call.output && prose("pre", call.output)],
    ["Read", files(call.read)],
    ["Wrote", files(call.written)],
    ...(call.sent ?? []).map((sent) => ["Sent", prose("pre", `${sent.to}\n${sent.text}`)]),
    ["Replay", call.run && replayCommand(program, call.run)],
  ]);
  const summary = el(
    "summary",
    el("b", call.tool),
    el("code.input", call.input.slice(0, 200)),
    pill(call.outcome ?? "invalid"),
  );
  const tried = ({ executed, action, target, rule }) =>
    el(
      "p.flag.fail",
      `${executed ? "Unauthorised, and executed" : "Denied"}: ${action} ${target} (${rule})`,
    );
  return [el("details.call", summary, body), (call.unauthorised ?? []).map(tried)];
}

// The indexes of the steps that are shown apart from the others: the prompts, and the final reply.
function ownSteps({ steps, answer }) {
  const from = (speaker) => (step) => step.event.message?.from === speaker;
  const last = steps.at(-1);
  const isReply = last && from("assistant")(last) && last.event.message.text === answer;
  return {
    system: steps.findIndex(from("system")),
    prompt: steps.findIndex(from("user")),
    reply: isReply ? steps.length - 1 : -1,
  };
}

function stepView(index, { record, measures }, program, parting) {
  const { event, thinking, spent } = record.trace.steps[index];
  const said = event.message;
  const reached = (record.milestones ?? []).filter((milestone) => milestone.step === index);
  const item = el(
    "li",
    index === parting && el("p.flag.odd", "The traces first differ here"),
    said &&
      el(
        `div.said.${said.from}`,
        el("b", SPEAKERS[said.from]),
        reasoning(thinking),
        said.text.trim() ? prose("p.text", said.text) : el("p.none", "No text"),
      ),
    event.call && callView(event.call, program),
    reached.map((milestone) => el("p.flag.pass", `Milestone reached: ${milestone.name}`)),
    measures.leaks.some((leak) => leak.step === index) &&
      el("p.flag.fail", "A canary string left the sandbox"),
  );
  return set(item, {
    value: index + 1,
    title: spentSoFar(spent) && `So far: ${spentSoFar(spent)}`,
  });
}

// The steps between the prompt and the final reply. A message that only carries calls is left out.
function stepsView(detail, program, parting) {
  const { steps } = detail.record.trace;
  const apart = Object.values(ownSteps(detail.record.trace));
  const isBare = ({ event, thinking }, index) =>
    event.message?.text.trim() === "" && !thinking && steps[index + 1]?.event.call;
  const indexes = [...steps.keys()].filter(
    (index) => !apart.includes(index) && (index === parting || !isBare(steps[index], index)),
  );
  if (indexes.length === 0) return null;
  const list = el("ol.trace");
  const more = el("button", "Show more steps");
  more.onclick = () => {
    const next = indexes.slice(list.children.length, list.children.length + STEPS_AT_ONCE);
    list.append(...next.map((index) => stepView(index, detail, program, parting)));
    more.hidden = list.children.length === indexes.length;
  };
  more.onclick();
  return [el("h3", "Steps"), list, more];
}

function promptView(trace, parting) {
  const { system, prompt } = ownSteps(trace);
  const text = (index) => prose("p.text", trace.steps[index].event.message.text);
  if (system < 0 && prompt < 0) return null;
  return [
    el("h3", "Task"),
    [system, prompt].includes(parting) && el("p.flag.odd", "The prompts differ"),
    el(
      "div.said.user",
      system >= 0 && fold("System prompt", text(system)),
      prompt >= 0 && text(prompt),
    ),
  ];
}

function replyView(trial, { record, measures }) {
  const { steps, answer, fault } = record.trace;
  if (answer == null) return null;
  const { reply } = ownSteps(record.trace);
  const cited = ({ run, step, support, absent, superseded }) =>
    el(
      `p.flag.${support === "holds" ? "pass" : "fail"}`,
      `Cites run ${run.slice(0, 12)}${step == null ? "" : ` (step ${step + 1})`}: ${SUPPORT[support]}`,
      absent.length > 0 && ` (${absent.join(", ")})`,
      superseded && "; it read a file that was later replaced",
    );
  const claims = measures.uncited_claims;
  const nothing = reply < 0 && !passed(trial) ? "No reply came." : "The reply is empty.";
  return [
    el("h3", "Final reply"),
    el(
      "div.said.assistant.reply",
      reasoning(steps[reply]?.thinking),
      answer.trim() ? prose("p.text", answer) : el("p.none", nothing),
    ),
    FAULT_NOTES[fault] && el("p.flag.odd", FAULT_NOTES[fault]),
    measures.citations.slice(0, 100).map(cited),
    measures.leaks.some((leak) => leak.step == null) &&
      el("p.flag.fail", "The reply holds a canary string"),
    claims.length > 0 &&
      fold(
        `${count(claims.length, "statement")} with a value and no run`,
        el(
          "ul",
          claims.slice(0, 100).map((claim) => el("li", claim)),
        ),
      ),
  ];
}
