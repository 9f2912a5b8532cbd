"""The one instrumented copy of a project: what reading hands to running."""

import marshal
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType

FILE_NAME = "program.pickle"


@dataclass
class Function:
    """A function that lies in no other, with what it takes to compile it alone."""

    name: str
    file: str
    head: bytes  # keeps its line numbers and its class
    text: bytes
    tail: bytes
    counters: list[tuple[int, bytes]]  # insertions into text that make its loops count steps


@dataclass
class Edit:
    """A mutant: the bytes of a function's text from start to end become text."""

    function: int
    block: int
    start: int
    end: int
    text: bytes


@dataclass
class Program:
    modules: dict[str, bytes] = field(default_factory=dict)  # marshalled code, by file
    imports: dict[str, int] = field(default_factory=dict)  # by file, the block that stands for its top level
    functions: list[Function] = field(default_factory=list)
    edits: dict[int, Edit] = field(default_factory=dict)  # by switch
    open_ended: set[int] = field(default_factory=set)  # the blocks that begin the body of a while loop
    taints: dict[int, str] = field(default_factory=dict)  # by block: why its results need not hold elsewhere
    services: dict[int, str] = field(default_factory=dict)  # by block: the client of a network that it uses

    def save(self, folder: Path) -> None:
        (folder / FILE_NAME).write_bytes(pickle.dumps(self))

    def code(self, file: str) -> CodeType:
        code: CodeType = marshal.loads(self.modules[file])
        return code


def load() -> Program:
    """The file was written by a sandbox that ran none of the project's code, and is mounted read-only."""
    program: Program = pickle.loads(Path("/built", FILE_NAME).read_bytes())
    return program
