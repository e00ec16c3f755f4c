"""The package's exceptions. The native module raises them too."""


class Error(ValueError):
    """The base of sgc's own exceptions."""


class TokenizerError(Error):
    """A tokenizer cannot be found, read or mapped to bytes."""


class ArtifactError(Error):
    """An artifact is damaged, lacks the grammar asked for, or is for another tokenizer."""


class CompileError(Error):
    """A source cannot be compiled. Its text shows the place, the cause and a fix.

    Attributes:
        code: The kind of fault, such as `undefined-rule`; stable between releases.
        message: The cause alone.
        line: The line of the source, from 1.
        column: The column in that line, from 1.
        pointer: The JSON pointer of the offending part of a schema.
        help: A fix, where one is evident.
    """

    def __init__(
        self,
        text: str,
        code: str = "",
        message: str = "",
        line: int | None = None,
        column: int | None = None,
        pointer: str | None = None,
        help: str | None = None,
    ) -> None:
        super().__init__(text)
        self.code = code
        self.message = message or text
        self.line = line
        self.column = column
        self.pointer = pointer
        self.help = help


class ParseError(Error):
    """A text is not a finished output of its grammar.

    Attributes:
        code: `unfinished` if it is only the start of one, `overruled` if it is a turn that the
            token budget has changed, and otherwise `rejected`.
    """

    def __init__(self, text: str, code: str = "") -> None:
        super().__init__(text)
        self.code = code


class CompileWarning(UserWarning):
    """A source compiled, but something in it deserves a look.

    Attributes:
        code: The kind of warning, such as `unknown-format`; stable between releases.
    """

    def __init__(self, text: str = "", code: str = "") -> None:
        super().__init__(text)
        self.code = code


class BudgetWarning(UserWarning):
    """The token budget overruled the model, so numbers and choices may not be what it meant.

    Attributes:
        row: The row of the batch.
        offset: The bytes of the output that the model chose freely.
        field: The path of the field at that place, such as `$.amount`, if there is one.
    """

    def __init__(self, text: str, row: int = 0, offset: int = 0, field: str | None = None) -> None:
        super().__init__(text)
        self.row = row
        self.offset = offset
        self.field = field
