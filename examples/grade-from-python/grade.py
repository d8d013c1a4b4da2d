"""Grades replies with the built-in verifier of answers."""

import fumehood

runtime = fumehood.Runtime()
result = runtime.run("check", "answer", {"expected": "1/2", "response": r"So \boxed{0.5}."})
print(result.verdict, runtime.replay(result).replay)

reward = runtime.reward("check", "answer")
replies = [r"\boxed{7}", r"\boxed{8}", "It is 7 or 8."]
print(list(reward.map({"expected": "7", "response": reply} for reply in replies)))
