"""What a user does on the page."""

APPLICANT = {
    "late payments": "some",
    "debt ratio": "0.3",
    "employment": "salaried",
    "monthly income": "1200",
}

_EACH_RECORD = """records => records.map(record => {
    for (const field of document.querySelectorAll(".field")) {
        const [label, input] = field.children, value = record[label.textContent];
        const named = text => [...input.children].slice(1).find(o => o.textContent === text);
        const option = named(value) ?? (value && named("(another value)"));
        input.value = input.options ? option?.value ?? "" : value ?? "";
    }
    document.querySelector("#record").dispatchEvent(new Event("input"));
    const text = (selector, within = document) => within.querySelector(selector)?.textContent;
    const chances = [...document.querySelectorAll("#chances .chance")]
        .map(chance => [text(".name", chance), parseFloat(text(".rate", chance).slice(1))]);
    return {
        verdict: text("#verdict .label") ?? null,
        percents: Object.fromEntries(chances),
        isEmpty: document.querySelector("#answer").matches(".empty"),
        choices: [...document.querySelectorAll(".choices button")].map(b => b.textContent),
    };
})"""


def answers(page, records):
    """What the page shows for each of many records, which are put straight into the form."""
    return page.evaluate(_EACH_RECORD, records)


def fill(page, record):
    for name, value in record.items():
        field = page.get_by_label(name, exact=True)
        if field.evaluate("field => 'options' in field"):
            field.select_option(label=value)
        else:
            field.fill(value)


def click(page, name):
    page.get_by_role("button", name=name).click()


def branches(page, selector=".node"):
    return page.locator(f"{selector} .test").all_text_contents()
