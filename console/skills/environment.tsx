// A skill's own packages, and the programs that its install specs bring.

import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { RequestCard } from "../inbox/request-card.js";
import { useAgent } from "../machine.js";
import { Button } from "../parts/buttons.js";
import { Section, TextBox } from "../parts/controls.js";
import { Await, FaultNote, Note, pageText } from "../parts/notes.js";
import { Badge, Literal } from "../parts/values.js";
import { t } from "../texts.js";
import { PackageList, PackageRisks } from "./packages.js";
import type { SkillProps } from "./skill-state.js";

type Result = Answer<"skills/deps">;

function specsOf(text: string): string[] | undefined {
  return text.match(/\S+/g) ?? undefined;
}

/** An installer's request, answered here as it would be in the inbox. */
function InstallerRequest({ id, onAnswered }: { id: string; onAnswered(): void }): ComponentChildren {
  const loaded = useLoaded(() => call("approvals/show", { id }), [], id);
  return <Await loaded={loaded}>{(request) => <RequestCard request={request} isOpen onDone={onAnswered} />}</Await>;
}

function Steps({ steps, onAnswered }: Pick<Result, "steps"> & { onAnswered(): void }): JSX.Element[] {
  return steps.map(({ step, status, reason, approvalId }) =>
    status === "needs_approval" && approvalId ? (
      <InstallerRequest key={approvalId} id={approvalId} onAnswered={onAnswered} />
    ) : (
      <p key={step}>
        <Badge id={status} /> <Literal text={step} /> {pageText(reason)}
      </p>
    ),
  );
}

export function Environment({ skill, reload }: SkillProps): JSX.Element {
  const agent = useAgent();
  const action = useAction();
  const [pip, setPip] = useState("");
  const [npm, setNpm] = useState("");
  const [result, setResult] = useState<Result>();
  const [asked, setAsked] = useState({ name: skill.name, pip: specsOf(pip), npm: specsOf(npm) });
  const approvalId = result?.environment.status === "needs_approval" ? result.environment.approvalId : null;

  async function setUp(input: typeof asked): Promise<void> {
    setAsked(input);
    const outcome = await call("skills/deps", input, agent);
    setResult(outcome);
    const { pip: forPython, npm: forNode } = outcome.environment.suggestions;
    if (outcome.environment.status === "none") {
      setPip(forPython.join(" "));
      setNpm(forNode.join(" "));
    }
    reload();
    if (outcome.environment.error) throw outcome.environment.error;
  }
  async function answer(id: string, decision: "allow-once" | "deny"): Promise<void> {
    await call("approvals/resolve", { id, decision });
    // Repeat the call after either answer: that uses up an approval, and clears a denial that would otherwise answer the next
    // attempt.
    await setUp(asked);
  }

  return (
    <Section title={t("Environment")}>
      {skill.packages.length > 0 ? (
        <PackageList packages={skill.packages} />
      ) : (
        <p class="faint">{t("No packages are installed for it.")}</p>
      )}
      {result?.environment.status === "ready" && <Note tone="good">{t("Its environment is ready.")}</Note>}
      {result?.environment.status === "none" && result.steps.length === 0 && (
        <Note tone="faint">{t("It declares no packages. Any that its files mention are filled in below.")}</Note>
      )}
      {result && <Steps steps={result.steps} onAnswered={() => action.run(() => setUp(asked))} />}
      <FaultNote fault={action.fault} />
      {result && approvalId ? (
        <>
          <PackageRisks packages={result.environment.packages} />
          <div class="row">
            <Button
              action={action}
              kind="primary"
              label={t("Install these")}
              subject={approvalId}
              work={() => answer(approvalId, "allow-once")}
            />
            <Button action={action} label={t("Cancel")} work={() => answer(approvalId, "deny")} />
          </div>
          <PackageList packages={result.environment.packages} />
        </>
      ) : (
        <div class="row">
          <TextBox label={t("More Python packages")} value={pip} onChange={setPip} />
          <TextBox label={t("More Node packages")} value={npm} onChange={setNpm} />
          <Button
            action={action}
            label={t("Set up")}
            work={() => setUp({ name: skill.name, pip: specsOf(pip), npm: specsOf(npm) })}
          />
        </div>
      )}
      {action.isBusy && <p class="faint">{t("Working. Packages can take a few minutes.")}</p>}
    </Section>
  );
}
