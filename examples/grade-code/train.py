"""Takes one step of GRPO on a tiny random model, with the judge as its reward, and replays the runs.

It needs `pip install trl` and `fumehood install python`.
"""

import tempfile

from datasets import Dataset
from fumehood.trl import RewardFunction
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel
from trl import GRPOConfig, GRPOTrainer

# A random model writes no code. So its reply ends a line that is right if the reply's length is even.
SOLUTION = 'def even(): return len(r"""{{completion}} """) % 2'
reward = RewardFunction(
    "judge", "python", {"solution": SOLUTION, "tests": "{{tests}}"}, allow_tool="python"
)
row = {"prompt": [{"role": "user", "content": "Say something."}], "tests": "assert even()"}

tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
tokenizer.pad_token = tokenizer.eos_token
tokenizer.chat_template = "{% for message in messages %}{{ message.content }}\n{% endfor %}"
model = GPT2LMHeadModel(GPT2Config(n_layer=1, n_head=2, n_embd=16))
before = model.lm_head.weight.detach().clone()

with tempfile.TemporaryDirectory() as folder:
    config = GRPOConfig(
        folder,
        max_steps=1,
        learning_rate=0.01,
        per_device_train_batch_size=8,
        num_generations=8,
        max_completion_length=4,
        use_cpu=True,
        bf16=False,
        report_to="none",
        save_strategy="no",
    )
    GRPOTrainer(
        model, [reward], config, Dataset.from_list([row]), processing_class=tokenizer
    ).train()

verdicts = [result.verdict for result in reward.results]
print("verdicts:", *verdicts)
assert set(verdicts) == {"pass", "fail"}, "the rewards are all the same"
assert not model.lm_head.weight.equal(before), "the step changed no weight"
assert all(reward.runtime.replay(result) for result in reward.results)
print(f"the weights changed, and all {len(verdicts)} runs replay as identical")
