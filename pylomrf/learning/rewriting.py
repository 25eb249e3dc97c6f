"""Writes learned weights into the text that the user wrote, so that comments and layout survive."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pylomrf.errors import InputError, Source
from pylomrf.files import read_source
from pylomrf.formats.lexical import NUMBER, without_comments
from pylomrf.formats.mln import parse_theory, theory_text
from pylomrf.logic.syntax import Sentence, atoms_in, number_text
from pylomrf.logic.theory import Theory

Edit = tuple[int, int, str]  # this text takes the place of that stretch


def rewritten(theory: Theory, learned: Sequence[Sequence[Sentence]], added: Sequence[Sentence]) -> str:
    """The theory's text with learned[i] in the place of sentence i, includes written out, and `added` at the end.

    A theory that has no text, or whose text would then read differently, is printed afresh.
    """
    wanted = replace(theory, sentences=(*(sentence for group in learned for sentence in group), *added))
    sources = {s.where.source.name: s.where.source for s in theory.sentences if s.where}
    if theory.files and all(sentence.where for sentence in theory.sentences):
        try:
            text = _spliced(iter(theory.files), sources, _edits(theory, learned))
            text += "".join(f"{sentence}\n" for sentence in added)
            for candidate in text, _declared_once(text, theory):
                if parse_theory(Source("<learned>", candidate), theory.builtins) == wanted:
                    return candidate
        except InputError:
            pass
    return theory_text(wanted)


def _declared_once(text: str, theory: Theory) -> str:
    """Two files may declare one predicate, but in a single file the repeat would be a formula. It becomes a comment."""
    declarations = {f"{name}({','.join(types)})" for (name, _), types in theory.predicates.items()}
    lines, seen = text.split("\n"), set()
    for number, line in enumerate(without_comments(Source("<learned>", text)).split("\n")):
        if (bare := "".join(line.split())) in seen:
            lines[number] = f"// {lines[number]}"
        elif bare in declarations:
            seen.add(bare)
    return "\n".join(lines)


def _edits(theory: Theory, learned: Sequence[Sequence[Sentence]]) -> dict[str, list[Edit]]:
    edits: dict[str, list[Edit]] = defaultdict(list)
    bare: dict[str, str] = {}
    for sentence, group in zip(theory.sentences, learned, strict=True):
        if sentence.hard or sentence.where is None:
            continue
        source, start = sentence.where.source, sentence.where.offset
        text = bare.get(source.name) or bare.setdefault(source.name, without_comments(source))
        if [new.content for new in group] != [sentence.content]:
            edit = start, _end(sentence, text, start), "\n".join(map(str, group))
        elif sentence.weight is not None and (written := re.compile(NUMBER).match(text, start)):
            edit = start, written.end(), number_text(group[0].weight or 0)
        else:
            edit = start, start, f"{number_text(group[0].weight or 0)} "
        edits[source.name].append(edit)
    return edits


def _end(sentence: Sentence, text: str, start: int) -> int:
    """A sentence ends with the first line, from its last atom on, that leaves no bracket open."""
    end = max((atom.where.offset for atom in atoms_in(sentence.formula) if atom.where), default=start)
    while (end := text.find("\n", end + 1)) >= 0 and text.count("(", start, end) > text.count(")", start, end):
        pass
    return len(text[: end if end >= 0 else len(text)].rstrip())


def _spliced(files: Iterator[str], sources: dict[str, Source], edits: dict[str, list[Edit]]) -> str:
    """The next of the files, which come in the order of reading, with its edits made and its includes written out."""
    name = next(files, "")
    source = sources.get(name) or read_source(name)
    own = set(edits[name])
    for include in re.finditer(r'#\s*include\s*("[^"\n]+")', without_comments(source)):
        inner = _spliced(files, sources, edits)
        own.add((*include.span(), f"// From {include[1]}:\n{inner}// End of {include[1]}."))
    pieces: list[str] = []
    done = 0
    for start, end, text in sorted(own):
        pieces += source.text[done:start], text
        done = end
    return "".join([*pieces, source.text[done:]]).rstrip("\n") + "\n"
