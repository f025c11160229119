// Making elements and formatting numbers. Strings become text, and never markup.

export const byId = (id) => document.getElementById(id);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const whole = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 10 ? 1 : 0 });
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const quantity = (number) =>
  number.toLocaleString("en", { maximumSignificantDigits: 4, maximumFractionDigits: 0, roundingPriority: "morePrecision" });

const present = (children) => children.flat().filter((child) => child || child === 0);

// make("button.primary", {onclick}, "Build"). Children that are null, false or "" are left out.
export function make(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { key, style, ...others } = properties ?? {};
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...present(children));
  Object.assign(element.style, style);
  if (key) element.dataset.key = key;
  return Object.assign(element, others);
}

export const button = (text, onclick, properties) => make("button", { key: text, onclick, ...properties }, text);
export const field = (title, ...controls) => make("label.field", {}, make("span", {}, title), ...controls);

// `choices` are pairs of a value and its text.
export const select = (choices, value, properties) =>
  make("select", { value, ...properties }, choices.map(([value, text]) => new Option(text, value)));

export const table = (className, titles, rows) =>
  make(`table.${className}`, {},
    make("thead", {}, make("tr", {}, titles.map((title) => make("th", { scope: "col" }, title)))),
    make("tbody", {}, rows));

export const row = (cells, properties) => make("tr", properties, cells.map((cell) => make("td", {}, cell)));

// Replaces an element's content. The keyboard's focus passes to the new control with the same `key`.
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...present(children));
  if (!focused) return;
  const heir = [...element.querySelectorAll("[data-key]")].find((c) => c.dataset.key === focused.dataset.key);
  (heir && !heir.disabled ? heir : element).focus({ preventScroll: true });
}
