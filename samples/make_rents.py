"""Write rents.csv, made-up flats and their monthly rent: python make_rents.py > rents.csv."""

import random

PER_SQUARE_METRE = {"centre": 17.0, "harbour": 16.5, "north": 11.0, "south": 10.5, "hills": 11.5}


def flat(chance: random.Random) -> list[object]:
    # Only random() gives the same numbers in every version of Python.
    district = list(PER_SQUARE_METRE)[int(len(PER_SQUARE_METRE) * chance.random())]
    area, floor = 25 + int(95 * chance.random() ** 1.5), int(7 * chance.random())
    built, balcony = 1920 + int(104 * chance.random()), chance.random() < 0.5
    rent = 150 + area * PER_SQUARE_METRE[district] * (1.2 if built > 2005 else 1) + 40 * balcony
    rent *= 0.8 + 0.2 * (chance.random() + chance.random())
    year = "" if chance.random() < 0.05 else built
    return [district, area, floor, year, "yes" if balcony else "no", round(rent)]


if __name__ == "__main__":
    seeded = random.Random(1)
    print("district,area,floor,built,balcony,rent")
    print(*(",".join(map(str, flat(seeded))) for _ in range(500)), sep="\n")
