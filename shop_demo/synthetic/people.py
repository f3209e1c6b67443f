"""Synthetic people, and what each is drawn to."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random

from django.contrib.auth.models import User

from shop_demo.synthetic.goods import Good, facts, tastes


@dataclass(eq=False)
class Person:
    user: User | None
    visitor: str
    departments: list[str]  # the favourite first
    colour: str
    viewed: list[Good] = field(default_factory=list)
    bought: dict[Good, datetime] = field(default_factory=dict)

    @classmethod
    def drawn(cls, random: Random, user: User | None = None, favourite: str = "") -> "Person":
        departments = [favourite] * 2 if favourite else random.sample(list(tastes()), 2)
        visitor = f"visitor:{random.getrandbits(128):032x}"
        return cls(user, visitor, departments, random.choice(facts()["colours"]))

    @property
    def key(self) -> str:
        return f"user:{self.user.pk}" if self.user else self.visitor

    def liking(self, good: Good) -> float:
        """Nobody needs a second kettle soon."""
        return (4 if good.colour == self.colour else 1) * (
            0.05 if good in self.bought and not good.lasts else 1
        )

    def run_out(self, now: datetime) -> list[Good]:
        """What they have used up, and not yet given up."""
        return [
            good
            for good, time in self.bought.items()
            if good.lasts and 0.85 < (now - time) / timedelta(days=good.lasts) < 3
        ]


class Shelves:
    """Picks products as a person would."""

    def __init__(self, goods: list[Good], random: Random) -> None:
        self.goods, self.random = goods, random
        self.by_department: dict[str, list[Good]] = defaultdict(list)
        self.by_line: dict[str, list[Good]] = defaultdict(list)
        for good in goods:
            self.by_department[good.department].append(good)
            self.by_line[good.line].append(good)

    def fancy(self, person: Person, month: int) -> Good:
        anywhere = self.random.choice(self.goods).department
        (department,) = self.random.choices([*person.departments, anywhere], [70, 20, 10])
        return self._pick(self.by_department[department], person, month)

    def from_line(self, line: str, person: Person, month: int) -> Good:
        return self._pick(self.by_line[line], person, month)

    def _pick(self, goods: list[Good], person: Person, month: int) -> Good:
        return self.random.choices(goods, [good.demand(month) * person.liking(good) for good in goods])[0]
