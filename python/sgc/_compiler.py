"""`sgc.Compiler`."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar, Unpack, overload

from sgc import _native
from sgc._errors import CompileWarning
from sgc._native import Cache, Grammar, Vocabulary
from sgc._source import Options, Text, make_source, warn
from sgc._tokenizer import read_tokenizer
from sgc._tools import tool_request
from sgc._typed import TypedGrammar, schema_of

T = TypeVar("T")

logger = logging.getLogger("sgc")


class Compiler:
    """Compiles grammars for one tokenizer. Threads may share it; a compile releases the GIL.

    Every compile takes the keywords of `sgc.Options`, and raises `sgc.CompileError`.

    Args:
        tokenizer: A hub id (with an optional `@revision`), a path, a `Vocabulary`, or a
            tokenizers or transformers object.
        end_tokens: Replaces the end tokens that the model's configs name.
        cache: A `Cache`; True for the one that the `sgc` command uses; False for none.
        chat_template: Replaces the tokenizer's own, from which `auto` takes a tool format.
    """

    def __init__(
        self,
        tokenizer: object,
        *,
        end_tokens: Iterable[int] | None = None,
        cache: Cache | bool = True,
        chat_template: str | None = None,
    ) -> None:
        if not isinstance(cache, Cache | bool):
            raise TypeError(f"cache is True, False or an sgc.Cache, not {type(cache).__name__}")
        self._vocabulary, own_template = read_tokenizer(tokenizer, end_tokens)
        self._cache = Cache(Cache.default_directory()) if cache is True else cache or None
        self._compiler = _native.Compiler(self._vocabulary, chat_template or own_template)

    @property
    def vocabulary(self) -> Vocabulary:
        """The tokenizer's vocabulary, which a thin artifact is loaded with."""
        return self._vocabulary

    @property
    def cache(self) -> Cache | None:
        """The cache that compiles go through."""
        return self._cache

    def preload(self, path: str | os.PathLike[str]) -> int:
        """Loads an artifact, or all those under a folder, and gives the number of grammars.

        From then on, a source that one of them was built from is answered by it with no compile.
        Such a grammar has the options that it was built with, unless a keyword says otherwise.
        Artifacts for other tokenizers are logged and left out, unless the folder has only those.
        """
        return len(self._preload(Path(path)))

    def _preload(self, path: Path) -> list[Grammar]:
        files = sorted(path.rglob("*.[sS][gG][cC]")) if path.is_dir() else [path]
        grammars, others = self._compiler.preload([file for file in files if not file.is_dir()])
        for other in others:
            logger.warning("%s is left out, since it is for another tokenizer", other)
        return grammars

    def compile(
        self, source: object, *, format: str | None = None, **options: Unpack[Options]
    ) -> Grammar:
        """Any source. With no `format`, a file's extension or else the content tells it."""
        return self._compile(source, format, options)

    def json_schema(self, schema: object, **options: Unpack[Options]) -> Grammar:
        """A JSON Schema or a provider's request, as text, data or a path; or a Pydantic model.

        Any other type that Pydantic has a schema for works too, such as `list[Model]`.
        """
        return self._compile(schema, "json-schema", options)

    @overload
    def typed(self, type_: type[T], /, **options: Unpack[Options]) -> TypedGrammar[T]: ...
    @overload
    def typed(self, type_: object, /, **options: Unpack[Options]) -> TypedGrammar[Any]: ...
    def typed(self, type_: object, /, **options: Unpack[Options]) -> TypedGrammar[Any]:
        """Any type that Pydantic knows. The grammar's `parse` gives a value of it.

        A class has only its own fields, unless it allows extras. Dictionaries stay open.
        """
        if isinstance(type_, type):
            options.setdefault("name", type_.__name__)
        return TypedGrammar(self._compile(schema_of(type_), "json-schema", options), type_)

    def tools(
        self,
        tools: object,
        format: Text = "auto",
        tool_choice: object = "auto",
        parallel: bool = True,
        *,
        response_format: object = None,
        **options: Unpack[Options],
    ) -> Grammar:
        """A model's whole turn, with calls in its own syntax. `Grammar.parse` reads one back.

        Args:
            tools: Any provider's or MCP's list of tools, or a request that has one.
            format: A tool format's name, the path or text of a description, or `auto` for the
                format of the chat template.
            tool_choice: `auto`, `none`, `required`, a tool's name, or any provider's object.
            parallel: Whether a turn may have several calls.
            response_format: What an answer has to be, if it is not prose: a provider's response
                format, a schema or a type.
            options: Also `reasoning`, which is `auto`, `off`, `optional` or `open`.
        """
        options.setdefault("tool_format", format)
        request = tool_request(tools, tool_choice, parallel, response_format)
        return self._compile(request, "json-schema", options)

    def gbnf(self, grammar: Text, **options: Unpack[Options]) -> Grammar:
        """A grammar in llama.cpp's notation."""
        return self._compile(grammar, "gbnf", options)

    def ebnf(self, grammar: Text, **options: Unpack[Options]) -> Grammar:
        """An EBNF grammar, in the dialect that its content implies."""
        return self._compile(grammar, "ebnf", options)

    def lark(self, grammar: Text, **options: Unpack[Options]) -> Grammar:
        """A Lark grammar, as the `lark` package reads it."""
        return self._compile(grammar, "lark", options)

    def llguidance(self, grammar: Text, **options: Unpack[Options]) -> Grammar:
        """A Lark grammar in llguidance's dialect, which OpenAI and the servers use."""
        return self._compile(grammar, "llguidance", options)

    def regex(self, pattern: Text, **options: Unpack[Options]) -> Grammar:
        """A regular expression that the whole text matches."""
        return self._compile(pattern, "regex", options)

    def choice(self, choices: Iterable[str] | Text, **options: Unpack[Options]) -> Grammar:
        """Exactly one of these strings. A string or a file holds them as a JSON list."""
        listed = choices if isinstance(choices, str | os.PathLike) else list(choices)
        return self._compile(listed, "choice", options)

    def structural_tag(self, tag: object, **options: Unpack[Options]) -> Grammar:
        """Free text with constrained calls inside it, in either of the shapes that vLLM takes."""
        return self._compile(tag, "structural-tag", options)

    def json(self, *, objects_only: bool = False, **options: Unpack[Options]) -> Grammar:
        """Any JSON value or, as the providers' JSON mode has it, any object."""
        return self._compile("object" if objects_only else "", "json", options)

    def _compile(self, source: object, format: str | None, options: Options) -> Grammar:
        native = make_source(source, format, options)
        grammar, notes = self._compiler.compile(native, self._cache, options.get("timeout"))
        for text, code in notes:
            warn(CompileWarning(text.rstrip(), code))
        return grammar
