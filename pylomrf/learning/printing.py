"""A learned theory in the layout of LoMRF's wlearn."""

from pylomrf.formats.mln import theory_text
from pylomrf.learning.templates import existential_types
from pylomrf.logic.completion import completion
from pylomrf.logic.rewrite import normal_form
from pylomrf.logic.theory import Theory


def clausal_text(theory: Theory) -> str:
    """Declarations, then clauses. As in LoMRF the domains are left out, but for those that an Exist ranges over."""
    sentences = (*theory.sentences, *completion(theory.sentences, theory))
    needed = {name for sentence in sentences for name in existential_types(normal_form(sentence.formula))}
    domains = {name: members for name, members in theory.domains.items() if name in needed}
    sections = {
        "Domains": theory_text(Theory(domains)),
        "Predicate definitions": "".join(f"{name}({','.join(t)})\n" for (name, _), t in theory.predicates.items()),
        "Functions definitions": "".join(
            f"{r} {name}({','.join(t)})\n" for (name, _), (r, t) in theory.functions.items()
        ),
        "Clauses": "".join(f"{sentence}\n\n" for sentence in theory.sentences),
    }
    return "\n".join(f"// {title}\n{text}" for title, text in sections.items() if text)
