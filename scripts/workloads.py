"""Synthetic inputs for the benchmark. Each function takes a size and returns the text of each file by name."""

import re
from collections.abc import Iterable
from random import Random

Files = dict[str, str]

EVENT_CALCULUS = """HoldsAt(fluent, time)
InitiatedAt(fluent, time)
TerminatedAt(fluent, time)
Happens(event, time)
InitiatedAt(f, t) => HoldsAt(f, t++).
TerminatedAt(f, t) => !HoldsAt(f, t++).
HoldsAt(f, t) ^ !TerminatedAt(f, t) => HoldsAt(f, t++).
!HoldsAt(f, t) ^ !InitiatedAt(f, t) => !HoldsAt(f, t++).
!HoldsAt(f, 0)."""


def text(lines: Iterable[str]) -> str:
    return "\n".join(lines) + "\n"


def model(theory: Iterable[str], evidence: Iterable[str] = ()) -> Files:
    return {"theory.mln": text(theory), "evidence.db": text(evidence)}


def narrative(rng: Random, steps: int) -> Files:
    """Two machines that start and stop, with one event a step.

    truth.db says when each ran. The other files are the same story as a feed, as training data and as a result.
    """
    theory = [f"time = {{0,...,{steps - 1}}}", "fluent running(machine)", EVENT_CALCULUS]
    facts, truth, running = [], [], set()
    theory += [f"event {name}(machine)" for name in ("hum", "click", "quiet")]
    for name in "running", "hum", "click", "quiet":
        facts += [f"{name.title()}_{machine} = {name}({machine})" for machine in ("Pump", "Fan")]
    theory.append("1.7 InitiatedAt(running(m), t) :- Happens(hum(m), t)")
    theory.append("2.3 TerminatedAt(running(m), t) :- Happens(click(m), t)")
    theory.append("0.4 TerminatedAt(running(m), t) :- Happens(quiet(m), t) ^ Happens(click(m), t - 2)")
    for t in range(steps):
        event, machine = rng.choices(["Hum", "Click", "Quiet"], [1, 1, 8])[0], rng.choice(["Pump", "Fan"])
        facts.append(f"Happens({event}_{machine}, {t})")
        truth += [f"HoldsAt(Running_{name}, {t})" for name in sorted(running)]
        if event != "Quiet" and rng.random() < 0.85:
            (running.add if event == "Hum" else running.discard)(machine)
    guesses = (f"HoldsAt(Running_{name},{t}) {rng.random():.4f}" for name in ("Fan", "Pump") for t in range(steps))
    return model(theory, facts) | {
        "truth.db": text(truth),
        "background.db": text(facts[:-steps]),
        "feed.db": text(facts[-steps:]),
        "training.db": text(facts + truth),
        "soft.mln": re.sub(r"(?m)^(!?HoldsAt\(f, t\) \^.*)\.$", r"4 \1", text(theory)),  # inertia can fail
        "guess.result": text(guesses),
    }


def narratives(rng: Random, count: int, steps: int = 1000) -> Files:
    stories = [narrative(rng, steps) for _ in range(count)]
    days = {f"days/{number}.db": story["evidence.db"] for number, story in enumerate(stories)}
    return {"theory.mln": stories[0]["theory.mln"]} | days


def readings(rng: Random, rows: int) -> Files:
    """Five sensors and the window's contact, once a minute."""
    import numpy as np
    from simulate import contact, room

    random = np.random.default_rng(rng.getrandbits(32))
    opened = contact(random, rows, max(rows // 200, 2))
    return {"series.csv": room(random, opened).assign(contact=opened).to_csv()}


def social_network(rng: Random, people: int) -> Files:
    """Loopy, so that it has to be sampled or searched."""
    theory = ["Knows(person, person)", "Votes(person)", "Donates(person)", "-0.6 Votes(x)", "-1.5 Donates(x)"]
    theory += ["0.9 Votes(x) => Donates(x)", "0.7 Knows(x, y) => (Votes(x) <=> Votes(y))"]
    facts = [f"Knows(P{x}, P{rng.randrange(people)})" for x in range(people) for _ in range(4)]
    return model(theory, facts + [f"{rng.choice(['', '!'])}Votes(P{x})" for x in range(0, people, 9)])


def many_formulas(rng: Random, count: int) -> Files:
    words = count // 2
    theory = ["Has(page, word)", "Topic(page, topic)"]
    theory += [f"{rng.gauss(0, 1):.3f} Has(p, W{i // 2}) => Topic(p, T{rng.randrange(6)})" for i in range(count)]
    facts = [f"Has(P{p}, W{rng.randrange(words)})" for p in range(count // 5) for _ in range(20)]
    return model(theory, facts) | {"other.mln": text(theory[:-5])}


def many_facts(rng: Random, count: int) -> Files:
    theory = ["Bought(buyer, item)", "Rare(item)", "Collector(buyer)", "-2 Collector(b)"]
    theory.append("0.6 Bought(b, i) ^ Rare(i) => Collector(b)")
    facts = [f"Bought(B{rng.randrange(count // 20)}, I{rng.randrange(count // 10)})" for _ in range(count)]
    return model(theory, facts + [f"Rare(I{i})" for i in range(0, count // 10, 7)])


def tiny_components(rng: Random, count: int) -> Files:
    theory = [f"unit = {{1,...,{count}}}", "Hot(unit)", "Worn(unit)", "Fails(unit)", "Old(unit)"]
    theory += ["1.2 Old(u) => Worn(u)", "0.8 Hot(u) ^ Worn(u) => Fails(u)", "-1 Fails(u)", "Fails(u) => Worn(u)."]
    return model(theory, [f"Old({u})" for u in range(1, count + 1) if rng.random() < 0.3])


def long_clause(rng: Random, length: int) -> Files:
    theory = [f"unit = {{1,...,{length}}}", "Fails(unit)", "Old(unit)", "Exist u Fails(u).", "-12 Fails(u)"]
    return model([*theory, "2 Old(u) => Fails(u)"], [f"Old({rng.randint(1, length)})" for _ in range(10)])


def arity_five(rng: Random, count: int) -> Files:
    theory = ["Trip(driver, car, depot, depot, day)", "Late(depot, day)", "Tired(driver)", "-1 Tired(d)"]
    theory.append("0.5 Trip(d, c, a, b, t) ^ Trip(d, c, b, e, t++) ^ Late(b, t) => Tired(d)")
    drivers, facts = count // 20, []
    for _ in range(count // 2):
        driver, car, day = rng.randrange(drivers), rng.randrange(drivers), rng.randrange(364)
        a, b, c = (f"S{rng.randrange(300)}" for _ in range(3))
        facts += [f"Trip(D{driver}, C{car}, {a}, {b}, {day})", f"Trip(D{driver}, C{car}, {b}, {c}, {day + 1})"]
        facts += [f"Late({b}, {day})"] * (rng.random() < 0.1)
    return model(theory, facts)


def negated_evidence(rng: Random, people: int) -> Files:
    """The rule's body holds for nearly all of people squared pairs."""
    theory = ["Met(person, person)", "Ill(person)", "Safe(person)"]
    theory.append(f"{10 / people:.9f} Ill(y) ^ !Met(x, y) => Safe(x)")
    facts = [f"{rng.choice(['', '!'])}Met(P{x}, P{y})" for x in range(people) for y in rng.sample(range(people), 3)]
    return model(theory, facts + [f"Ill(P{x})" for x in range(0, people, 5)])


def coupled_fluents(rng: Random, steps: int) -> Files:
    """Fifty alarms in a ring, each of which can set off the next."""
    theory = [f"time = {{0,...,{steps - 1}}}", "Next(fluent, fluent)", "Smoke(fluent, time)", EVENT_CALCULUS]
    theory += ["Reset(fluent, time)", "Wind(time)", "2 InitiatedAt(f, t) :- Smoke(f, t)"]
    theory += ["2 TerminatedAt(f, t) :- Reset(f, t)", "0.8 InitiatedAt(g, t) :- HoldsAt(f, t) ^ Next(f, g) ^ Wind(t)"]
    facts = [f"Next(A{f}, A{(f + 1) % 50})" for f in range(50)] + [f"Wind({t})" for t in range(0, steps, 3)]
    for name, chance in ("Smoke", 0.03), ("Reset", 0.1):
        facts += [f"{name}(A{f}, {t})" for f in range(50) for t in range(steps) if rng.random() < chance]
    return model(theory, facts)
