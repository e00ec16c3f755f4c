"""Renders a turn through a chat template, and keeps the part that a model would generate."""

import json
import os
import re
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import SandboxedEnvironment

from .cases import Call, Case, Json

QUESTION = "What should be done?"
EOS = "<end of sequence>"
# The markers with which the templates end a turn.
ENDS = [
    *(EOS, "<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|call|>", "<|return|>"),
    *("<｜end▁of▁sentence｜>", "<|tool_response>", "<turn|>", "<end_of_turn>", "[e~["),
    *("<end_of_sentence>", "<|end_of_text|>", "<seed:eos>", "<|END_OF_TURN_TOKEN|>"),
    *("<|assistant_end|>", "<SPECIAL_12>", "<|end_of_msg|>", "</assistant>"),
    *("<｜hy_eos:opensource｜>", "<|content_model_end_sampling|>"),
]
END = re.compile("|".join(map(re.escape, ENDS)))


@dataclass(frozen=True)
class Turn:
    """`case` holds only what the template wrote, and `end` is the marker after the text."""

    case: Case
    text: str
    end: str


def _fail(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


class Template:
    def __init__(self, path: Path) -> None:
        self.name = path.stem
        self.source = path.read_text(encoding="utf-8")
        environment = SandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters.update(tojson=_to_json, from_json=json.loads, fromjson=json.loads)
        environment.globals.update(
            raise_exception=_fail, strftime_now=datetime(2026, 1, 1).strftime
        )
        # transformers' generation block renders its body unchanged, as a with block does.
        source = re.sub(r"(\{%[-+]?\s*(?:end)?)generation\b", r"\1with", self.source)
        self._template = environment.from_string(source)

    def turn(self, case: Case) -> Turn | None:
        """None if the template refuses the turn, or splits it in two."""
        try:
            text, end = self._generated(case)
            # A part that makes no difference to the text is one that the template leaves out.
            for shorten in (_first_call, _no_nulls, _no_content, _no_reasoning):
                if (shorter := shorten(case)) != case and self._generated(shorter)[0] == text:
                    case = shorter
        except (jinja2.TemplateError, TypeError, RecursionError):
            return None
        return Turn(case, text, end) if all(call.name in text for call in case.calls) else None

    def _generated(self, case: Case) -> tuple[str, str]:
        prompt = self._render(case, [])
        try:
            history = self._render(case, [self._message(case, encoded=False)])
        except TypeError:
            # Some templates take the arguments only as a JSON text.
            history = self._render(case, [self._message(case, encoded=True)])
        shared = os.path.commonprefix([prompt, history])  # noqa: RUF071, these are no paths
        if shared != prompt:
            # The history does not continue the prompt, and the two may part inside a marker.
            shared = re.sub(r"<[^<>]*\Z", "", shared)
        text = history[len(shared) :]
        if shared != prompt and prompt.endswith("</think>"):
            text = text.removeprefix("</think>")
        end = END.search(text)
        return (text[: end.start()], end[0]) if end else (text, "")

    def _render(self, case: Case, reply: list[Json]) -> str:
        """The text from the question on, since some templates move the system's text."""
        text = self._template.render(
            messages=[{"role": "user", "content": QUESTION}, *reply],
            tools=case.tools,
            add_generation_prompt=not reply,
            enable_thinking=case.reasoning is not None,
            thinking=case.reasoning is not None,
            bos_token="",
            eos_token=EOS,
        )
        return text[text.rindex(QUESTION) :]

    def _message(self, case: Case, encoded: bool) -> Json:
        message: Json = {"role": "assistant", "content": case.content}
        if case.reasoning:
            message |= dict.fromkeys(["reasoning_content", "reasoning", "thinking"], case.reasoning)
        # Kimi K2 writes the id in place of the name. Mistral demands nine characters.
        named = "<|tool_call_argument_begin|>" in self.source
        for index, (name, arguments) in enumerate(case.calls):
            function = {"name": name, "arguments": _to_json(arguments) if encoded else arguments}
            id = f"functions.{name}:{index}" if named else f"call{index:05}"
            call = {"id": id, "type": "function", "function": function}
            message.setdefault("tool_calls", []).append(call)
        return message


def _first_call(case: Case) -> Case:
    return replace(case, calls=case.calls[:1])


def _no_nulls(case: Case) -> Case:
    def strip(call: Call) -> Call:
        kept = {key: value for key, value in call.arguments.items() if value is not None}
        return Call(call.name, kept)

    return replace(case, calls=list(map(strip, case.calls)))


def _no_content(case: Case) -> Case:
    return replace(case, content="")


def _no_reasoning(case: Case) -> Case:
    return replace(case, reasoning=case.reasoning and "")


def load(data: Path, names: list[str]) -> list[Template]:
    """The named templates, or else all of them."""
    folder = data / "tool-calls/templates"
    paths = [folder / f"{name}.jinja" for name in names] or sorted(folder.glob("*.jinja"))
    return list(map(Template, paths))
