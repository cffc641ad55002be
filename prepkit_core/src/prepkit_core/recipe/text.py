"""A graph as formulas and in plain words."""

import json
from collections import Counter
from collections.abc import Sequence

from prepkit_core.operators.structural import PICK, WEIGHTED_SUM
from prepkit_core.recipe.brackets import bracketed
from prepkit_core.recipe.graph import Graph
from prepkit_core.recipe.plan import unique_name

# A repeated part longer than this gets a name, or nested mixtures would double at every step.
LONGEST_REPEAT = 24
# So does any part longer than this, as a step that only passes its input on hides the repeat.
LONGEST_PART = 2_000


def quoted(name: str) -> str:
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=False)


def formulas(graph: Graph) -> dict[str, str]:
    return {
        name: _Writer(graph, output.step).formula(part)
        for output in graph.outputs
        for part, name in enumerate(output.names)
    }


class _Writer:
    def __init__(self, graph: Graph, top: int) -> None:
        self.steps, self.top = graph.steps, top
        self.uses: Counter[int] = Counter()
        self._count(top)
        self.written: dict[tuple[int, int], str] = {}
        self.definitions: list[str] = []

    def formula(self, part: int) -> str:
        text = self._write(self.top, part)
        return f"{text} where {'; '.join(self.definitions)}" if self.definitions else text

    def _count(self, position: int) -> None:
        self.uses[position] += 1
        if self.uses[position] == 1:
            for earlier in self.steps[position].inputs:
                self._count(earlier)

    def _write(self, position: int, part: int) -> str:
        step = self.steps[position]
        if step.column is not None:
            return quoted(step.column)
        if step.operator == PICK:
            index = step.state["index"]
            return "0" if index is None else self._write(step.inputs[0], index)
        if (position, part) not in self.written:
            inputs = [self._write(i, 0 if step.operator.widens else part) for i in step.inputs]

            def write(texts: Sequence[str]) -> str:
                return step.operator.formula(step.state, texts, part)

            text = write(bracketed(write, inputs))
            longest = LONGEST_REPEAT if self.uses[position] > 1 else LONGEST_PART
            if position != self.top and len(text) > longest and text not in inputs:
                name = f"${len(self.definitions) + 1}"
                self.definitions.append(f"{name} = {text}")
                text = name
            self.written[position, part] = text
        return self.written[position, part]


def pipelines(graph: Graph) -> dict[str, str]:
    """Each output, or block of outputs, as its steps in plain words."""
    steps = {}
    for output in graph.outputs:
        more = f" (+{len(output.names) - 1} more)" if len(output.names) > 1 else ""
        steps[output.names[0] + more] = list(filter(None, _words(graph, output.step)))
    last_steps = {"".join(words[-1:]) for words in steps.values()}
    if (
        len(steps) > 1
        and len(last_steps) == 1
        and (last := last_steps.pop()).startswith("multiply")
    ):
        steps = {name: words[:-1] for name, words in steps.items()}
        steps[unique_name("(every output)", steps)] = [last]
    return {name: ", then ".join(words) or "keep" for name, words in steps.items()}


def _words(graph: Graph, position: int) -> list[str]:
    step = graph.steps[position]
    if step.column is not None:
        return []
    if len(step.inputs) == 1 or step.operator.reads_others:
        return [*_words(graph, step.inputs[0]), step.operator.describe(step.state)]
    if step.operator == WEIGHTED_SUM and (base := _mixture_base(graph, step.inputs)) is not None:
        parts = [graph.steps[i] for i in step.inputs]
        shares = [
            f"{weight:.2g} x " + ("keep" if i == base else part.operator.describe(part.state))
            for weight, i, part in zip(step.state["weights"], step.inputs, parts, strict=True)
        ]
        return [*_words(graph, base), f"blend [{' + '.join(shares)}]"]
    return [f"compute {_Writer(graph, position).formula(0)}"]


def _mixture_base(graph: Graph, parts: tuple[int, ...]) -> int | None:
    """The step that every part either is or directly follows."""
    options = [{part, *graph.steps[part].inputs[:1]} for part in parts]
    return max(set.intersection(*options), default=None)
