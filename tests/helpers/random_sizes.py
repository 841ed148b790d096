"""Random sizes and conditions, of the kinds that models compute."""

from opsheet.registry.symbolic import dims
from opsheet.registry.symbolic.conditions import Open
from opsheet.registry.symbolic.solver import Logic


def random_size(chance, names, depth=3):
    if not depth:
        return dims.symbol(chance.choice(names))
    a, b = (random_size(chance, names, chance.randrange(depth)) for _ in range(2))
    number = chance.choice([2, 2, 3, 4, 7, 8, 16])
    shifted = dims.add(a, chance.randint(-20, 20))
    kind = chance.choice(["//", "//", "%", "round", "+", "-", "min", "max", "clamp", "*", "by size"])
    if kind == "//":
        return dims.floor_divide(shifted, number)
    if kind == "%":
        return dims.modulo(shifted, number)
    if kind == "round":
        return dims.multiply(dims.floor_divide(shifted, number), number)
    if kind in "+-":
        return dims.add(shifted, b, int(f"{kind}1"))
    if kind == "min":
        return dims.extreme(dims.Least, [shifted, b])
    if kind == "max":
        return dims.extreme(dims.Greatest, [shifted, b])
    if kind == "clamp":
        return dims.extreme(chance.choice([dims.Least, dims.Greatest]), [shifted, chance.randint(0, 40)])
    if kind == "*":
        return dims.multiply(shifted, b)
    return dims.floor_divide(dims.add(a, 50), dims.extreme(dims.Greatest, [b, 1]))


def random_condition(chance, names, depth=3):
    logic = Logic()

    def comparison():
        compare = chance.choice([logic.equal, logic.equal, logic.at_most, logic.at_most, logic.differs])
        sides = [random_size(chance, names, depth), chance.choice([0, 1, 30, random_size(chance, names, depth - 1)])]
        chance.shuffle(sides)
        return compare(*sides)

    while True:
        condition = logic.any_of([comparison() for _ in range(chance.choice([1, 1, 2]))])
        if isinstance(condition, Open):
            return condition
