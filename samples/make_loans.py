"""Write loans.arff, a made-up table of loan applications: python make_loans.py > loans.arff."""

import random
from datetime import date, timedelta

HEADER = """\
% Made-up loan applications, written by make_loans.py. About 3% of the cells are missing.
@relation loans

@attribute age numeric
@attribute 'monthly income' numeric
@attribute 'debt ratio' numeric
@attribute employment {salaried, self-employed, student, unemployed}
@attribute housing {own, rent, 'with family'}
@attribute 'late payments' {none, some, many}
@attribute applied date yyyy-MM-dd
@attribute decision {approve, review, decline}

@data"""
EMPLOYMENT = {"salaried": 0.6, "self-employed": 0.0, "student": -0.4, "unemployed": -1.6}
HOUSING = {"own": 0.5, "rent": 0.0, "'with family'": 0.0}
LATE_PAYMENTS = {"none": 0.7, "some": -0.3, "many": -1.8}


def application(chance: random.Random) -> list[object]:
    # Only random() gives the same numbers in every version of Python.
    def pick(scores: dict[str, float]) -> str:
        return list(scores)[int(len(scores) * chance.random() ** 1.6)]

    age, income = 18 + int(52 * chance.random()), 900 + 10 * int(600 * chance.random() ** 2)
    debt, applied = round(0.7 * chance.random(), 2), int(730 * chance.random())
    employment, housing, late = pick(EMPLOYMENT), pick(HOUSING), pick(LATE_PAYMENTS)
    score = EMPLOYMENT[employment] + HOUSING[housing] + LATE_PAYMENTS[late] + chance.random() - 0.5
    score += (income > 2500) - 1.5 * (debt > 0.45) - 0.6 * (applied > 500)
    decision = "approve" if score > 0.5 else "review" if score > -0.7 else "decline"
    cells = [age, income, debt, employment, housing, late, date(2023, 1, 1) + timedelta(applied)]
    return [*("?" if chance.random() < 0.03 else cell for cell in cells), decision]


if __name__ == "__main__":
    seeded = random.Random(1)
    print(HEADER, *(",".join(map(str, application(seeded))) for _ in range(1000)), sep="\n")
