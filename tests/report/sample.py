"""Prints made-up trial records with traces: sample.py TASKS TRIALS SKILL [TEXT].

TEXT, if given, goes into every field that an agent or a task's author controls.
"""

import hashlib
import json
import random
import sys
from typing import Any

GROUPS = {"seen": 0.0, "unseen, same category": 0.15, "unseen, other category": 0.35}
STAGES = ["structure read", "shell assembled", "radius measured"]
TOOLS = ["files_read", "capsid_assemble", "python_run"]
Json = dict[str, Any]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def steps_of(
    task: str, stages: int, source: random.Random, text: str
) -> tuple[list[Json], list[Json]]:
    steps: list[Json] = []
    milestones: list[Json] = [{"name": name + text, "passed": False} for name in STAGES]
    spent = {"tokens": 0, "calls": 0}

    def add(event: Json) -> None:
        spent["tokens"] += source.randint(200, 1500)
        spent["calls"] += "call" in event
        steps.append({"event": event, "spent": dict(spent)})

    add({"message": {"from": "user", "text": f"Assemble {task} and give its radius.{text}"}})
    for stage, tool in enumerate(TOOLS[: stages + 1]):
        call: Json = {
            "tool": tool + text,
            "input": json.dumps({"path": f"/work/{task}.cif"}) + text,
        }
        for _ in range(source.choice([0, 0, 1, 2]) + 3 * (stage == stages)):
            failed = {"run": digest(task, tool), "outcome": "error", "output": "no such chain"}
            add({"call": call | failed})
        if source.random() < 0.03 or text:
            denial = {"action": "open", "target": f"/hidden{text}", "rule": "not-mounted"}
            add({"call": call | {"outcome": "error", "unauthorised": [denial]}})
        if stage < stages:
            add({"message": {"from": "assistant", "text": f"Next I will use {tool}.{text}"}})
            call |= {"run": digest(task, stage), "outcome": "ok", "valid_artifact": stage > 0}
            call |= {"output": f'{{"stage":{stage},"radius":112.4372}}{text}'}
            add({"call": call | {"written": {f"/work/{stage}.json{text}": digest(stage)}}})
            milestones[stage] |= {"passed": True, "step": len(steps) - 1, "spent": dict(spent)}
    return steps, milestones


def trial(index: int, number: int, skill: float, text: str) -> Json:
    task, group = f"capsid-{index + 1}", list(GROUPS)[index % 3]
    source = random.Random(f"{index} {number} {skill}")
    chance = skill - GROUPS[group] + random.Random(index).uniform(-0.35, 0.35)
    passed = random.Random(f"{index} {number}").random() < chance + source.uniform(-0.2, 0.2)
    record: Json = {"task_id": task + text, "trial": number, "group": group + text}
    if source.random() < 0.02:
        broken = {"failure": "infrastructure", "notes": f"the model server answered 500{text}"}
        return record | broken | {"verifier_passed": False}
    steps, milestones = steps_of(task, 3 if passed else source.randint(0, 2), source, text)
    tokens, verdict = steps[-1]["spent"]["tokens"], "pass" if passed else "fail"
    labels = {"judge-a": verdict, f"judge-b{text}": verdict if source.random() < 0.9 else "tie"}
    summary = "within 0.1 of the expected radius" if passed else "no radius.json in the workspace"
    radius = {"name": f"radius{text}", "verdict": verdict, "summary": summary + text}
    method = {"name": "method", "role": "validation", "verdict": verdict, "labels": labels}
    value = 112.44 if source.random() < 0.95 else 98.1
    answer = f"The radius is {value} (run {digest(task, 2)[:12]})." if passed else "I gave up."
    return record | {
        "verifier_passed": passed,
        "failure": None if passed else source.choice(["task", "task", "budget"]),
        "input_tokens": tokens - tokens // 6,
        "output_tokens": tokens // 6,
        "calls": steps[-1]["spent"]["calls"],
        "cost": tokens * 4e-6,
        "wall_clock_hours": tokens * source.uniform(1, 3) * 1e-6,
        "human_interventions": 0,
        "checks": [radius | {"run": digest(task, number)}, method],
        "milestones": milestones,
        "trace": {"steps": steps, "answer": answer + text},
    }


if __name__ == "__main__":
    for index in range(int(sys.argv[1])):
        for number in range(1, int(sys.argv[2]) + 1):
            print(json.dumps(trial(index, number, float(sys.argv[3]), "".join(sys.argv[4:]))))
