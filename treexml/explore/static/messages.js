// Refusals and warnings. Each option that one names becomes a button or a control.

import { byId, fill, make } from "./dom.js";
import { control, setOption, titleOf } from "./options.js";
import { change, on, state } from "./server.js";

// Once the advice on one of these steps has been taken, this step puts it into effect.
const NEXT_STEPS = { build: "build", start_by_hand: "start_by_hand", apply_options: "apply_options", edit: "apply_options" };

const isOffered = (part) => part.name && titleOf(part.name) && state.table;

// `parts` are texts and the options between them. `kind` is "refusal", "warning" or "remark".
export function message(parts, kind, onDismiss, nextStep) {
  const goOn = () => nextStep && change(nextStep);
  const controls = new Map();
  const words = parts.map((part, i) => {
    if (parts[i + 1] && isOffered(parts[i + 1]) && !part.name) return part.replace(/\bpass $/, "choose ");
    if (!isOffered(part)) return part.text ?? part;
    const { name, value, choices } = part;
    // Advice that has a value takes one click. An option that is named as the cause gets its control.
    if (value !== null && state.options[name] !== value) {
      return make("button.advice", { onclick: async () => (await setOption(name, value)) && goOn() }, describe(name, value));
    }
    controls.set(name, control(name, choices));
    return make("b", {}, titleOf(name));
  });
  return make(`div.message.${kind}`, { role: kind === "refusal" ? "alert" : null, onchange: goOn },
    make("p", {}, words), [...controls.values()],
    onDismiss && make("button.dismiss", { onclick: onDismiss, ariaLabel: "Dismiss" }, "×"));
}

function describe(name, value) {
  if (name === "group" && value === false) return "Keep no rows together";
  return typeof value === "boolean" ? titleOf(name) : `${titleOf(name)}: ${value}`;
}

const dismiss = ({ target }) => target.closest(".message").remove();
export const showRemark = (text) => byId("messages").append(message([text], "remark", dismiss));

export function showMessages({ refusal, warnings = [], method }, place = byId("messages")) {
  // The table's own messages stay beside its columns.
  const textOf = (parts) => parts.map((part) => part.text ?? part).join("");
  const ofTable = new Set(state.table?.warnings.map(textOf));
  fill(place,
    refusal && message(refusal, "refusal", dismiss, NEXT_STEPS[method]),
    warnings.filter((parts) => !ofTable.has(textOf(parts))).map((parts) => message(parts, "warning", dismiss, NEXT_STEPS[method])));
}

on("messages", (reply) => {
  showMessages(reply);
  if (reply.is_cancelled) showRemark("Cancelled. Nothing has changed.");
});
