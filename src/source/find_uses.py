"""Finds where Python files rely on what a release changes, and how to mend each place.

It runs in the user's interpreter, 3.6 or later, so that the syntax is theirs. The files are parsed
and never imported. It reads {"files", "changes"} and writes one result for each file.
"""

import ast
import builtins
import codecs
import json
import re
import sys
from itertools import accumulate
from typing import Any, Dict, Iterator, List, NamedTuple, Optional, Tuple, Union

Splice = Tuple[int, int, str]
Found = Tuple[Union[ast.expr, ast.stmt], List[Splice]]
Change = NamedTuple("Change", [("kind", str), ("name", str), ("replacement", str)])

LONGEST_NODE = 2000
FIRST_PARAMETER = '''def _first_parameter(module):
    """next(module.parameters()), also in a DataParallel replica, which has none of its own."""
    for parameter in module.parameters():
        return parameter
    for part in module.modules():
        for value in getattr(part, "_former_parameters", vars(part)).values():
            if hasattr(value, "grad_fn"):
                return value
    raise StopIteration


'''


def dotted(node: ast.AST) -> str:
    """`a.b.c` as written; empty for any other expression."""
    if isinstance(node, ast.Attribute):
        owner = dotted(node.value)
        return owner and owner + "." + node.attr
    return node.id if isinstance(node, ast.Name) else ""


def literal(node: ast.AST) -> object:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return None


def is_below(name: str, prefix: str) -> bool:
    return name == prefix or name.startswith(prefix + ".")


class Module:
    """A parsed file: what its names stand for, and where its nodes lie."""

    def __init__(self, source: bytes) -> None:
        self.source = source
        self.tree = ast.parse(source)
        mark = len(codecs.BOM_UTF8) if source.startswith(codecs.BOM_UTF8) else 0
        self.starts = list(accumulate([mark] + [len(x) for x in source[mark:].splitlines(True)]))
        self.newline = "\r\n" if b"\r\n" in source else "\n"
        self.nodes = list(ast.walk(self.tree))
        self.calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.imports: Dict[str, str] = {}
        self.bound = set()
        for node in self.nodes:
            if isinstance(node, ast.Import):
                for alias in node.names:
                    top = alias.name.split(".")[0]
                    self.imports[alias.asname or top] = alias.name if alias.asname else top
            elif isinstance(node, ast.ImportFrom):
                for alias in node.names:
                    module = "." * (node.level or 0) + (node.module or "")
                    self.imports[alias.asname or alias.name] = module + "." + alias.name
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                self.bound.add(node.id)
            elif isinstance(node, ast.arg):
                self.bound.add(node.arg)

    def resolve(self, node: ast.AST) -> str:
        """The imported name that an expression stands for, if it does."""
        first, dot, rest = dotted(node).partition(".")
        return self.imports[first] + dot + rest if first in self.imports else ""

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def span(self, node: Union[ast.expr, ast.stmt]) -> Optional[Tuple[int, int]]:
        """The shortest text from the node's start that parses to it: before 3.8, no end is kept."""
        begin = self.starts[min(node.lineno, len(self.starts)) - 1] + node.col_offset
        wanted = ast.dump(node)
        for last in re.finditer(
            rb"[\w\x80-\xff]+|[)\]}'\"*]", self.source[begin : begin + LONGEST_NODE]
        ):
            text = self.source[begin : begin + last.end()]
            try:
                parsed = ast.parse(text if isinstance(node, ast.stmt) else b"(" + text + b"\n)")
            except (SyntaxError, ValueError):
                continue
            if any(ast.dump(getattr(x, "value", x)) == wanted for x in parsed.body):
                return begin, begin + last.end()
        return None

    def text(self, node: ast.expr) -> str:
        begin, end = self.span(node) or (0, 0)
        return self.source[begin:end].decode(errors="replace")

    def replace(self, node: Union[ast.expr, ast.stmt], text: str) -> List[Splice]:
        span = self.span(node)
        return [(span[0], span[1], text)] if span else []

    def append(self, node: ast.expr, text: str) -> List[Splice]:
        span = self.span(node)
        return [(span[1], span[1], text)] if span else []

    def is_guarded(self, node: ast.AST) -> bool:
        """Whether the code has a way round the name's absence."""
        for parent in self.ancestors(node):
            if isinstance(parent, (ast.If, ast.IfExp)):
                if re.search("(?i)version|hasattr|torch_m[ai]", ast.dump(parent.test)):
                    return True
            elif isinstance(parent, ast.Try):
                caught = " ".join(
                    ast.dump(x.type) if x.type else "Exception" for x in parent.handlers
                )
                imports = isinstance(node, ast.stmt) and re.search(
                    "Import|Module|Exception", caught
                )
                if imports or "AttributeError" in caught:
                    return True
        return False


class RemovedNames:
    """Imports and attributes of names that are gone. The longest name that matches speaks."""

    def __init__(self, module: Module, changes: List[Change]) -> None:
        self.module = module
        self.changes = {change.name: change for change in changes if change.kind == "name"}

    def change_for(self, name: str) -> Optional[Change]:
        while name and name not in self.changes:
            name = name.rpartition(".")[0]
        return self.changes.get(name)

    def find(self) -> Iterator[Tuple[Change, Found]]:
        for node in self.module.nodes:
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                yield from self.in_import(node)
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                yield from self.in_attribute(node)

    def in_attribute(self, node: ast.Attribute) -> Iterator[Tuple[Change, Found]]:
        module = self.module
        change = self.changes.get(module.resolve(node))
        if (
            not change
            or module.is_guarded(node)
            or module.resolve(module.parents[node]) in self.changes
        ):
            return
        owner, _, name = change.replacement.rpartition(".")
        value = change.replacement[1:]
        repair: List[Splice] = []
        if change.replacement.startswith("="):
            if value not in module.bound and value not in module.imports:
                repair = module.replace(node, value)
        elif owner == change.name.rpartition(".")[0]:
            repair = module.replace(node, dotted(node.value) + "." + name)
        yield change, (node, repair)

    def in_import(self, node: Union[ast.Import, ast.ImportFrom]) -> Iterator[Tuple[Change, Found]]:
        if isinstance(node, ast.ImportFrom) and node.level:
            return
        owner = node.module + "." if isinstance(node, ast.ImportFrom) and node.module else ""
        hits = [self.change_for(owner + alias.name) for alias in node.names]
        if not any(hits) or self.module.is_guarded(node):
            return
        rewritten = [self.import_of(owner, alias, hit) for alias, hit in zip(node.names, hits)]
        repair: List[Splice] = []
        if all(rewritten):
            start = self.module.starts[node.lineno - 1]
            indent = self.module.source[start : start + node.col_offset].decode(errors="replace")
            separator = "; " if indent.strip() else self.module.newline + indent
            repair = self.module.replace(node, separator.join(rewritten))
        for change in dict.fromkeys(hits):
            if change:
                yield change, (node, repair)

    @staticmethod
    def import_of(owner: str, alias: ast.alias, change: Optional[Change]) -> str:
        """A statement that binds what `alias` bound; empty if there is none."""
        name = owner + alias.name
        local = alias.asname or alias.name
        if change and (not change.replacement or "." in local):
            return ""
        if change and change.replacement.startswith("="):
            return local + " = " + change.replacement[1:]
        if change:
            name = change.replacement + name[len(change.name) :]
        module, _, last = name.rpartition(".") if owner else ("", "", name)
        statement = ("from " + module + " " if module else "") + "import " + last
        return statement if last == local else statement + " as " + local


def add_keyword(module: Module, call: ast.Call, keyword: str) -> List[Splice]:
    span = module.span(call)
    if not span or any(word.arg is None for word in call.keywords):
        return []
    inside = module.source[span[0] : span[1] - 1].rstrip()
    if b"#" in inside.splitlines()[-1] or any(isinstance(x, ast.GeneratorExp) for x in call.args):
        return []
    end = span[0] + len(inside)
    return [(end, end, (" " if inside.endswith(b",") else ", ") + keyword)]


def calls(module: Module, change: Change) -> Iterator[Found]:
    keyword = change.replacement.partition("=")[0]
    for call in module.calls:
        name = module.resolve(call.func)
        given = any(word.arg == keyword for word in call.keywords)
        if change.kind == "keyword" and is_below(name, change.name) and given:
            yield call, []
        if name != change.name:
            continue
        if change.kind == "call" and not module.is_guarded(call):
            yield call, []
        if change.kind == "default" and not given:
            yield call, add_keyword(module, call, change.replacement)


def first_parameter(module: Module, _: Change) -> Iterator[Found]:
    first_line = None
    for call in module.calls:
        inner = call.args[0] if dotted(call.func) == "next" and len(call.args) == 1 else None
        if isinstance(inner, ast.Call) and dotted(inner.func) == "iter" and inner.args:
            inner = inner.args[0]
        if not isinstance(inner, ast.Call) or inner.args or inner.keywords:
            continue
        owner, _dot, method = dotted(inner.func).rpartition(".")
        ancestors = list(module.ancestors(call))
        functions = [x.name for x in ancestors if isinstance(x, ast.FunctionDef)]
        if method != "parameters" or not is_below(owner, "self") or "__init__" in functions:
            continue
        # Only a module is replicated, and a module has a base class.
        if not any(isinstance(x, ast.ClassDef) and x.bases for x in ancestors):
            continue
        repair = module.replace(call, "_first_parameter(" + owner + ")")
        if first_line is None:
            first_line = line_before_definitions(module)
        if repair and b"def _first_parameter" not in module.source:
            at = module.starts[first_line - 1]
            repair.append((at, at, FIRST_PARAMETER.replace("\n", module.newline)))
        yield call, repair


def line_before_definitions(module: Module) -> int:
    """Where a function can go so that it exists before any class of the file is used."""
    first = next(
        statement
        for statement in module.tree.body
        if any(isinstance(x, ast.ClassDef) for x in ast.walk(statement))
    )
    line: int = min(x.lineno for x in [first, *getattr(first, "decorator_list", [])])
    while line > 3 and module.source.startswith(b"#", module.starts[line - 2]):
        line -= 1
    return line


def legacy_function(module: Module, _: Change) -> Iterator[Found]:
    bases = ("torch.autograd.Function", "torch.autograd.function.Function")
    for node in module.nodes:
        if isinstance(node, ast.ClassDef) and any(module.resolve(x) in bases for x in node.bases):
            for member in node.body:
                if not isinstance(member, ast.FunctionDef) or member.name != "forward":
                    continue
                if not member.decorator_list and [x.arg for x in member.args.args[:1]] == ["self"]:
                    yield member, []


def iterator_next(module: Module, _: Change) -> Iterator[Found]:
    def is_iterator(node: ast.AST) -> bool:
        return isinstance(node, ast.Call) and dotted(node.func) == "iter"

    assignments = [x for x in module.nodes if isinstance(x, ast.Assign) and is_iterator(x.value)]
    iterators = {dotted(target) for x in assignments for target in x.targets} - {""}
    for call in module.calls:
        if isinstance(call.func, ast.Attribute) and call.func.attr == "next" and not call.args:
            owner = call.func.value
            if is_iterator(owner) or dotted(owner) in iterators:
                text = "" if "next" in module.bound else module.text(owner)
                yield call, module.replace(call, "next(" + text + ")") if text else []


def first_element(module: Module, _: Change) -> Iterator[Found]:
    for node in module.nodes:
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
            owner = dotted(node.value)
            index = node.slice.value if type(node.slice).__name__ == "Index" else node.slice  # type: ignore[attr-defined]
            if re.search(r"(?i)loss\w*\.data$", owner) and literal(index) == 0:
                yield node, module.replace(node, owner[: -len("data")] + "item()")


def local_rank(module: Module, _: Change) -> Iterator[Found]:
    declared = [x for x in module.calls if dotted(x.func).endswith(".add_argument")]
    flags = {str(literal(argument)): argument for call in declared for argument in call.args}
    if "--local_rank" in flags and "--local-rank" not in flags:
        yield flags["--local_rank"], module.append(flags["--local_rank"], ', "--local-rank"')


def byte_input(module: Module, change: Change) -> Iterator[Found]:
    """The input of the one layer that is called on the line given."""
    functions = {x.name for x in module.nodes if isinstance(x, ast.FunctionDef)}

    def is_layer(call: ast.Call) -> bool:
        name = dotted(call.func)
        if not call.args or isinstance(call.args[0], ast.Starred):
            return False
        if module.resolve(call.func):
            return bool(re.search(r"^torch\..*\b(conv\w*\dd|linear)$", module.resolve(call.func)))
        if re.search("(?i)loss|criterion", name) or name in functions or hasattr(builtins, name):
            return False
        return bool(re.search(r"^(self\.)?\w+$|(?i:conv|model|net)\w*(\.forward)?$", name))

    layers = [x for x in module.calls if x.lineno == int(change.replacement) and is_layer(x)]
    innermost = [x for x in layers if not any(x in module.ancestors(y) for y in layers)]
    if len(innermost) == 1:
        value = innermost[0].args[0]
        if isinstance(value, (ast.Name, ast.Attribute, ast.Call, ast.Subscript)):
            yield value, module.append(value, ".float()")
        else:
            yield value, module.replace(value, "(" + module.text(value) + ").float()")


def safe_global(module: Module, change: Change) -> Iterator[Found]:
    """Allows the class just before the statement that loads, under names that shadow nothing."""
    owner, _, name = change.replacement.rpartition(".")
    if not all(part.isidentifier() for part in [*owner.split("."), name]):
        return
    for call in module.calls:
        if module.resolve(call.func) != "torch.load":
            continue
        statement = next(x for x in module.ancestors(call) if isinstance(x, ast.stmt))
        start = module.starts[statement.lineno - 1]
        indent = module.source[start : start + statement.col_offset].decode(errors="replace")
        torch = dotted(call.func).rpartition(".")[0]
        lines = [
            "from " + owner + " import " + name + " as _" + name,
            torch + ".serialization.add_safe_globals([_" + name + "])",
        ]
        is_simple = not hasattr(statement, "body") and not indent.strip()
        text = "".join(indent + line + module.newline for line in lines)
        yield call, [(start, start, text)] if torch and is_simple else []


PATTERNS = {
    "byte-input": byte_input,
    "first-element": first_element,
    "first-parameter": first_parameter,
    "iterator-next": iterator_next,
    "legacy-function": legacy_function,
    "local-rank": local_rank,
    "safe-global": safe_global,
}


def scan(source: bytes, changes: List[Change]) -> Dict[str, Any]:
    module = Module(source)
    found = list(RemovedNames(module, changes).find())
    for change in changes:
        if change.kind not in ("name", "c++"):
            finder = PATTERNS[change.name] if change.kind == "pattern" else calls
            found += [(change, use) for use in finder(module, change)]
    uses = [
        {"change": changes.index(change), "line": node.lineno, "repair": repair}
        for change, (node, repair) in found
    ]
    return {"size": len(source), "uses": uses}


def main() -> None:
    request = json.load(sys.stdin)
    changes = [Change(*row) for row in request["changes"]]
    results = []
    for path in request["files"]:
        try:
            with open(path.encode(), "rb") as file:
                results.append(scan(file.read(), changes))
        except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
            results.append({"error": type(error).__name__ + ": " + str(error)})
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
