// Refusals and warnings. Each option that one names becomes a button or a control.

import { byId, fill, make } from "./dom.js";
import { control, setOption, titleOf } from "./options.js";
import { on, state } from "./server.js";

const isOffered = (part) => part.name && titleOf(part.name) && state.table;

// `parts` are texts and the options between them. `kind` is "refusal", "warning" or "remark".
export function message(parts, kind, onDismiss) {
  const controls = new Map();
  const words = parts.map((part) => {
    if (!isOffered(part)) return part.text ?? part;
    const { name, value, choices } = part;
    // Advice that has a value takes one click. An option that is named as the cause gets its control.
    if (value !== null && state.options[name] !== value) {
      return make("button.advice", { onclick: () => setOption(name, value) }, describe(name, value));
    }
    controls.set(name, control(name, choices));
    return make("b", {}, titleOf(name));
  });
  return make(`div.message.${kind}`, { role: kind === "refusal" ? "alert" : null },
    make("p", {}, words), [...controls.values()],
    onDismiss && make("button.dismiss", { onclick: onDismiss, ariaLabel: "Dismiss" }, "×"));
}

function describe(name, value) {
  if (name === "group" && value === false) return "Keep no rows together";
  return typeof value === "boolean" ? titleOf(name) : `${titleOf(name)}: ${value}`;
}

export function showMessages({ refusal, warnings = [], remark }, place = byId("messages")) {
  const dismiss = ({ target }) => target.closest(".message").remove();
  // The table's own messages stay beside its columns.
  const ofTable = new Set(state.table?.warnings.map((parts) => JSON.stringify(parts)));
  fill(place,
    refusal && message(refusal, "refusal", dismiss),
    warnings.filter((parts) => !ofTable.has(JSON.stringify(parts))).map((parts) => message(parts, "warning", dismiss)),
    remark && message([remark], "remark", dismiss));
}

on("messages", (reply) => showMessages(reply.is_cancelled ? { remark: "Cancelled. Nothing has changed." } : reply));
