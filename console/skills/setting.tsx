import type { JSX } from "preact";
import { call } from "../api.js";
import { useAction } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { FaultNote, Note } from "../parts/notes.js";
import { Literal } from "../parts/values.js";
import { sentence, t } from "../texts.js";

/**
 * The settings that a button may turn on. The skill chooses which setting it asks for, so the list has only those that satisfy a
 * gate and can't weaken any protection.
 */
const ONLY_A_GATE = /^(browser|channels|plugins|talk|skills\.entries\.[\w-]+\.config)(\.[\w-]+)+$/;

/** A setting that a skill needs, and that is off. */
export function Setting({ name, onSet }: { name: string; onSet(): void }): JSX.Element {
  const action = useAction();
  const turnOn = (): Promise<void> => call("config/set", { key: name, value: true }).then(onSet);
  return (
    <>
      <Note tone="warn">
        {sentence("It can't be used: the setting {key} is off.", { key: <Literal text={name} /> })}{" "}
        {ONLY_A_GATE.test(name) ? (
          <Button action={action} label={t("Turn it on")} work={turnOn} />
        ) : (
          t("That setting may affect more than this skill. If you want it, set it to true in the config file.")
        )}
      </Note>
      <FaultNote fault={action.fault} />
    </>
  );
}
