"""`pylomrf stream`: follow a live feed of facts."""

from collections.abc import Sequence

from pylomrf.cli import console, flags, live
from pylomrf.cli.parser import Parser, keyword
from pylomrf.errors import plural
from pylomrf.streaming.lines import texts
from pylomrf.streaming.stream import Stream, steps_text


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "stream",
        "Read facts from standard input in time order, and print each time point's probabilities as it closes.\n"
        "-e is the background, which fixes the domains. Only queried and -owa predicates and rule heads are open.",
        "pylomrf stream -i kb/greenhouse.mln -q HoldsAt/2 < evidence/greenhouse.db",
    )
    flags.add_model_flags(parser)
    add = parser.add_argument_group("the stream").add_argument
    add("-r", "--result", metavar="FILE", help="append to this file; default: standard output")
    live.add_flags(add)
    add("--start", type=int, metavar="TIME", help="the first time point, if the theory and -e name no earlier one")
    add("--time-type", metavar="TYPE", help="the type that counts time; default: worked out from the theory")
    add("-inferType", "--inference-type", type=keyword("marginal"), metavar="marginal", help="there is no MAP here")
    options = parser.parse(arguments)

    model = flags.load_model(options)
    settings = live.stream_options(options, options.result, flags.input_files(model, options))
    settings |= flags.grounding_options(options)
    background = model.read_evidence(*options.evidence)
    stream = Stream(model, background, time_type=options.time_type, start=options.start, name="<stdin>", **settings)
    if stream.resumed and stream.time is not None:
        console.say(f"Resuming at time {stream.time}")
    stream.save()  # a state that cannot be written shows before any input is taken
    with live.following() as feed:
        for steps in stream.blocks(texts(feed.read)):
            live.append(steps_text(steps), options.result)
            feed.stop_if_asked(stream.save)
    console.say("Marginals: exact" + f"; {plural(stream.skipped, 'line')} skipped" * bool(stream.skipped))
