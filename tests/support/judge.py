"""A judge for tests: a chat model that keeps its requests, and answers each with the next of a script."""

import json


class Judge:
    """An answer is an object, or a function of the request. With none left, nothing is worth keeping."""

    def __init__(self, *answers):
        self.answers, self.requests, self.prompts = list(answers), [], []

    def __call__(self, messages):
        self.prompts.append(messages[0]["content"])
        self.requests.append(request := json.loads(messages[-1]["content"]))
        answer = self.answers.pop(0) if self.answers else {}
        return json.dumps({"memories": [], "operations": []} | (answer(request) if callable(answer) else answer))

    @property
    def received(self):
        return json.dumps(self.requests, ensure_ascii=False)
