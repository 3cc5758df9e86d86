import { isCancel, multiselect } from "@clack/prompts";
import { inertLine } from "../../core/base/inert-text.js";
import { msg, type Text } from "../../core/base/message.js";
import type { PickQuestion } from "../../core/context/context.js";
import { displayWidth } from "./display-width.js";
import { columnsOf } from "./stdio.js";
import { cutToWidth } from "./table.js";

/** The columns that the picker's frame takes around an option and its hint. */
const FRAME_COLUMNS = 10;
const MIN_HINT_COLUMNS = 10;

/** Undefined where the person cancels or picks nothing. */
export async function pickOnTerminal(question: PickQuestion, say: (text: Text) => string): Promise<string[] | undefined> {
  const options = question.options.map(({ value, label = value, hint = "" }) => {
    const room = columnsOf("stderr") - FRAME_COLUMNS - displayWidth(inertLine(label));
    const text = inertLine((typeof hint === "string" ? hint : say(hint)).replace(/\s+/g, " "));
    return { value, label: inertLine(label), hint: room < MIN_HINT_COLUMNS ? "" : cutToWidth(text, room) };
  });
  // The library's own instructions are English only.
  const keys = say(msg`↑↓ move, Space selects, a selects all, Enter confirms, Esc cancels`);
  const picked = await multiselect({
    message: `${inertLine(say(question.text))}\n${keys}`,
    options,
    required: false,
    showInstructions: false,
    output: process.stderr,
  });
  return isCancel(picked) || picked.length === 0 ? undefined : picked;
}
