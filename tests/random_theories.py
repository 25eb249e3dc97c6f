"""Seeded random theories and evidence, as text, small enough to list every world."""

import re
from itertools import product

DOMAINS = {"n": ["0", "1", "2"], "p": ["A", "B"]}
VARIABLES = {"n": ["i", "j", "k"], "p": ["x", "y"]}
PREDICATES = {"Q": "n", "R": "p", "H": "pn", "Z": "", "C": "nn", "D": "pn", "E": "p"}
OPEN, CLOSED = ["Q", "R", "H", "Z"], ["C", "D", "E"]
FUNCTIONS = {"f": ("n", "p"), "g": ("p", "pn")}
DECLARATIONS = "\n".join(
    [
        "n = {0,...,2}\np = {A, B}",
        *(f"{name}({', '.join(types)})" for name, types in PREDICATES.items()),
        *(f"{result} {name}({', '.join(types)})" for name, (result, types) in FUNCTIONS.items()),
    ]
)


def term(rng, kind, plain=False):
    roll = rng.random()
    if roll < 0.15:
        return rng.choice(DOMAINS[kind])
    if roll < 0.75 or plain:
        return rng.choice(VARIABLES[kind])
    if kind == "p":
        return f"g({term(rng, 'p')}, {term(rng, 'n')})"
    a, b = term(rng, "n", plain=True), term(rng, "n", plain=True)
    return rng.choice([f"{a}++", f"{a} - 1", f"f({term(rng, 'p')})", f"{a} {rng.choice('+-*/%')} {b}"])


def atom(rng, names=tuple(PREDICATES), plain=False):
    name = rng.choice(names)
    return f"{name}({', '.join(term(rng, kind, plain) for kind in PREDICATES[name])})"


def literal(rng):
    if rng.random() < 0.15:
        kind = rng.choice("nnp")
        operator = rng.choice(["=", "!=", "<", ">", "=<", ">="] if kind == "n" else ["=", "!="])
        return f"{term(rng, kind)} {operator} {term(rng, kind)}"
    return "!" * (rng.random() < 0.45) + atom(rng)


def formula(rng, depth):
    roll = rng.random()
    if depth == 0 or roll < 0.15:
        return literal(rng)
    if roll < 0.4:
        body = formula(rng, depth - 1)
        names = re.findall(r"\b[ijkxy]\b", body)
        return f"({rng.choice(['Exist', 'Exist', 'Forall'])} {rng.choice(names)} {body})" if names else body
    if roll < 0.47:
        return f"!({formula(rng, depth - 1)})"
    connective = rng.choice([" v ", " v ", " ^ ", " ^ ", " => ", " => ", " <=> "])
    return f"({connective.join(formula(rng, depth - 1) for _ in range(2))})"


def sentence(rng):
    hard = rng.random() < 0.3
    if rng.random() < 0.25:
        text = f"{atom(rng, OPEN, plain=True)} :- {' ^ '.join(literal(rng) for _ in range(rng.randint(1, 3)))}"
    else:
        text = formula(rng, rng.randint(1, 4 if hard else 2))
        text = f"{atom(rng, OPEN)} v {text}" if hard and rng.random() < 0.7 else text
    return f"{text}." if hard else f"{rng.uniform(-2, 3):.2f} {text}"


def evidence(rng):
    lines, unknowns = [], 0
    density = rng.choice([0.1, 0.3, 0.6])
    for name, types in PREDICATES.items():
        for args in product(*(DOMAINS[kind] for kind in types)):
            text, roll = f"{name}({', '.join(args)})", rng.random()
            if roll < 0.06 and unknowns < 3:
                unknowns += 1
                lines.append(rng.choice([f"?{text}", f"{text} 0.3"]))
            elif roll > 1 - (density if name in CLOSED else 0.15):
                lines.append("!" * (rng.random() < (0.1 if name in CLOSED else 0.5)) + text)
    for name, (result, types) in FUNCTIONS.items():
        for args in product(*(DOMAINS[kind] for kind in types)):
            if rng.random() < 0.75:
                lines.append(f"{rng.choice(DOMAINS[result])} = {name}({', '.join(args)})")
    return "\n".join(lines)
