"""Write churn.csv, made-up customers of whom few leave: python make_churn.py > churn.csv."""

import math
import random

CONTRACTS = {"monthly": 0.9, "yearly": -0.4, "two-year": -1.6}


def customer(chance: random.Random) -> list[object]:
    # Only random() gives the same numbers in every version of Python.
    contract = list(CONTRACTS)[int(len(CONTRACTS) * chance.random())]
    months, fee = 1 + int(60 * chance.random() ** 1.3), 15 + int(70 * chance.random())
    complaints, autopay = int(4 * chance.random() ** 3), chance.random() < 0.6
    log_odds = -4.0 + CONTRACTS[contract] + 1.3 * (months <= 6) + 1.4 * (complaints >= 2)
    log_odds += 0.6 * (fee > 60) - 0.3 * autopay
    leaves = chance.random() < 1 / (1 + math.exp(-log_odds))
    status = "left" if leaves else "stayed"
    return [contract, months, fee, complaints, "yes" if autopay else "no", status]


if __name__ == "__main__":
    seeded = random.Random(1)
    print("contract,months,fee,complaints,autopay,status")
    print(*(",".join(map(str, customer(seeded))) for _ in range(2000)), sep="\n")
