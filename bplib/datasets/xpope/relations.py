"""Is the X on the Y? Both things are always in the image, so a no is about the relation alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from bplib.datasets.xpope import wording
from bplib.datasets.xpope.balance import Claim, Evidence
from bplib.datasets.xpope.boxes import SAME_THING, iou
from bplib.datasets.xpope.layouts import DIRECTIONS, LAYOUTS
from bplib.datasets.xpope.referents import Referent, Referents, drop
from bplib.datasets.xpope.visual_genome import GenomeImage, Id, Mention
from bplib.datasets.xpope.vocabulary import PREDICATES, read_name, read_predicate


class _Link(NamedTuple):
    """A relationship. An end is None if it is no referent, a predicate if it is not known."""

    subject: str | None
    predicate: str | None
    object: str | None
    relationship_id: Id | None


class _Graph(NamedTuple):
    image: str
    image_id: Id
    things: dict[str, Referent]
    links: list[_Link]


class Relations:
    def __init__(self) -> None:
        self.dropped: Counter[str] = Counter()
        self._graphs_with: dict[str, list[_Graph]] = defaultdict(list)
        self._true: dict[tuple[str, str, str], list[tuple[_Graph, _Link]]] = defaultdict(list)

    def add(self, file_name: str, image: GenomeImage, referents: Referents) -> None:
        resolved = {mention: referents.resolve(mention) for mention in image.mentions}
        things = {thing.name: thing for thing in resolved.values() if isinstance(thing, Referent)}
        graph = _Graph(file_name, image.image_id, things, [])
        stated: dict[tuple[str, str, str], _Link] = {}
        for relationship_id, subject, words, other in image.relationships:
            predicate = read_predicate(words)
            graph.links.extend(
                _Link(a, predicate, b, relationship_id)
                for a in _names_at(subject, things)
                for b in _names_at(other, things)
                if a or b
            )
            if not predicate:
                self.dropped["predicate is not in the vocabulary"] += 1
            elif (a := drop(self.dropped, resolved[subject])) and (
                b := drop(self.dropped, resolved[other])
            ):
                link = _Link(a.name, predicate, b.name, relationship_id)
                if stated.setdefault((a.name, predicate, b.name), link) is not link:
                    self.dropped["duplicate"] += 1
        for triple, link in stated.items():
            if reason := _doubt(graph, *triple):
                self.dropped[reason] += 1
            else:
                self._true[triple].append((graph, link))
        if len(things) > 1:
            for name in things:
                self._graphs_with[name].append(graph)

    def claims(self) -> Iterator[Claim]:
        for (subject, predicate, name), found in self._true.items():
            fields = {
                "question_type": "relation",
                "subject_name": subject,
                "relation": predicate,
                "object_name": name,
            }
            yield Claim(
                wording.relation(subject, predicate, name) + wording.INSTRUCTION,
                fields,
                predicate,
                [
                    Evidence(graph.image, _source(graph, subject, name, link))
                    for graph, link in found
                ],
                partial(self._refutations, subject, predicate, name),
            )

    def _refutations(self, subject: str, predicate: str, name: str) -> Iterator[Evidence]:
        for graph in min(self._graphs_with[subject], self._graphs_with[name], key=len):
            if subject in graph.things and name in graph.things:
                yield from _refutation(graph, subject, predicate, name)


def _names_at(mention: Mention, things: dict[str, Referent]) -> list[str | None]:
    """Every referent that a relationship's end may mean, whatever it is called there."""
    names: list[str | None] = [
        name
        for name, thing in things.items()
        if thing.object_id == mention.object_id or iou(thing.box, mention.box) >= SAME_THING
    ]
    return names or [None]


def _one_thing(a: Referent, b: Referent) -> bool:
    return read_name(a.name).noun in read_name(b.name).might_be or a.object_id == b.object_id


def _doubt(graph: _Graph, subject: str, predicate: str, name: str) -> str | None:
    """Why an annotated relationship is not safe as a yes."""
    a, b, rule = graph.things[subject], graph.things[name], PREDICATES[predicate]
    if _one_thing(a, b):
        return "subject and object are one thing"
    if rule.layout != "any" and not LAYOUTS[rule.layout](a.box, b.box):
        return "boxes do not show the relation"
    if rule.one_way and _reversal(graph, subject, predicate, name):
        return "annotated both ways round"
    return None


def _reversal(graph: _Graph, subject: str, predicate: str, name: str) -> _Link | None:
    """An annotation that says the same with the two things exchanged."""
    inverse = PREDICATES[predicate].inverse
    if inverse == predicate:
        return None
    exchanged = [(name, predicate, subject), *([(subject, inverse, name)] if inverse else [])]
    return next((link for link in graph.links if link[:3] in exchanged), None)


def _refutation(graph: _Graph, subject: str, predicate: str, name: str) -> Iterator[Evidence]:
    a, b, rule = graph.things[subject], graph.things[name], PREDICATES[predicate]
    fit = LAYOUTS[rule.layout](a.box, b.box)
    if _one_thing(a, b) or (fit and not rule.one_way):
        return
    reversal = _reversal(graph, subject, predicate, name)
    between = [link for link in graph.links if {link.subject, link.object} == {subject, name}]
    if not all(_allows_no(link, subject, predicate, name, bool(reversal)) for link in between):
        return
    if reversal:
        shown = rule.layout == "any" or LAYOUTS[rule.layout](b.box, a.box)
        if shown and (fit is False or rule.one_way):
            yield Evidence(graph.image, _source(graph, subject, name, reversal), "reversed")
    elif fit is False:
        alike = (link for link in graph.links if link.predicate == predicate)
        link = next(
            (link for link in alike if link.subject == subject or link.object == name), None
        )
        strategy = "wrong_pair" if link else "cross_image"
        yield Evidence(graph.image, _source(graph, subject, name, link), strategy)


def _allows_no(link: _Link, subject: str, predicate: str, name: str, reversed_: bool) -> bool:
    """Whether another annotation of the same two things leaves the statement surely false."""
    if link.predicate is None:
        return False
    rule, other = PREDICATES[predicate], PREDICATES[link.predicate]
    if link[:3] in ((subject, predicate, name), (name, rule.inverse, subject)):
        return False
    if rule.layout in DIRECTIONS:
        return link.subject == name or other.layout != rule.layout
    if other.layout in DIRECTIONS:
        return True
    # "The hat on the man" and "the man wearing the hat" are one fact, so any other tie between
    # the two may be the asked one in other words, unless it is the reversal itself.
    return reversed_ and link[:3] in ((name, predicate, subject), (subject, rule.inverse, name))


def _source(graph: _Graph, subject: str, name: str, link: _Link | None) -> dict:
    return {
        "vg_image_id": graph.image_id,
        "subject_id": graph.things[subject].object_id,
        "object_id": graph.things[name].object_id,
        "relationship_id": link.relationship_id if link else None,
    }
