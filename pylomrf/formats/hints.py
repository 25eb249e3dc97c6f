"""Notices a file of another dialect, or a table, that is being read as LoMRF's."""

import re

from pylomrf.errors import InputError
from pylomrf.formats.tables import table_format

_THEORY_SIGNS = {
    "tuffy": r"^[ \t]*+(?:\*[ \t]*+\w++\([\w, ]*+\)[ \t]*+$|@-?[0-9])|\)[ \t]*+,[ \t]*+!?\w++\([^=\n]{0,500}+=>",
    "pracmln": r"[(,] *+\+?\?\w|\w\? *+[,)]|=/=|^[ \t]*+(?:logx?\([0-9.]|#(?:unique|fuzzy|fixweight))",
    "alchemy": r'\w! *+[,)]|[(,] *+"|\*[A-Z]\w*+\(|^[a-z]\w*+\([a-z][\w, ]*+\)[ \t]*+$|\b(?:exist|forall) +[a-z]',
}
_EVIDENCE_SIGNS = {
    "pracmln": r"^[ \t]*+(?:---|\w++ *+= *+\{)",
    "tuffy": r"^[ \t]*+[01]?\.[0-9]++[ \t]++!?\w++\(",
    "alchemy": r'[(,] *+"|\A\s*+!?[a-z]\w*+\(',
}


def hinted(error: InputError, evidence: bool = False) -> InputError:
    """A syntax error with one more line, if its file has the marks of another format."""
    if error.where is None:
        return error
    source, signs = error.where.source, _EVIDENCE_SIGNS if evidence else _THEORY_SIGNS
    text = re.sub(r"//.*|/\*(?s:.*?)(?:\*/|\Z)", "", source.text[:1_000_000])
    if evidence and (kind := table_format(source)):
        hint = f"Is this a table? Use convert --from {kind} --to lomrf first."
    elif dialect := next((name for name, sign in signs.items() if re.search(sign, text, re.MULTILINE)), None):
        others = " (or pracmln, or tuffy)" if dialect == "alchemy" else ""
        hint = f"Is this another tool's file? Use infer --dialect {dialect}{others}, or convert --from {dialect}."
    else:
        return error
    return InputError(f"{error.message}\n{hint}", error.where)
