// The review of a skill that is about to be installed or updated.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Answer } from "../api.js";
import { useAction } from "../hooks.js";
import { Button } from "../parts/buttons.js";
import { Check } from "../parts/controls.js";
import { Diff } from "../parts/diff.js";
import { FaultNote, Note, pageText } from "../parts/notes.js";
import { ScanResults, VerdictNote } from "../parts/scans.js";
import { Badge, Facts, Paths } from "../parts/values.js";
import { phrasesText, type Text, t, translated } from "../texts.js";

export type InstallResult = Answer<"skills/stage">["skills"][number];
export type Overrides = { allowCritical?: boolean; force?: boolean; acknowledgeInstallPolicyWarning?: boolean };

/** The refusals that a person may overrule, by their codes. */
const OVERRIDES = new Map<string, [keyof Overrides, Text]>([
  ["critical_findings", ["allowCritical", "Go on despite the critical findings"]],
  ["local_edits", ["force", "Replace my edits. Rolling back brings them back"]],
  ["already_exists", ["force", "Replace the skill that is there. Rolling back brings it back"]],
  ["policy_warning", ["acknowledgeInstallPolicyWarning", "Go on despite the install policy's warning"]],
]);

interface OverridableProps {
  label: string;
  /** The code of a refusal that is known beforehand. */
  foreseen?: string | undefined;
  work(overrides: Overrides): Promise<unknown>;
}

/** A button that shows a checkbox for each refusal that can be overruled. */
export function OverridableButton({ label, foreseen, work }: OverridableProps): JSX.Element {
  const action = useAction();
  const [overrides, setOverrides] = useState<Overrides>({});
  const [codes] = useState(new Set([foreseen]));
  codes.add(action.fault?.code);
  const offered = [...OVERRIDES].filter(([code]) => codes.has(code)).map(([, override]) => override);
  return (
    <>
      <FaultNote fault={action.fault} />
      {offered.map(([key, text]) => (
        <Check
          key={text}
          label={t(text)}
          value={overrides[key] ?? false}
          onChange={(value) => setOverrides({ ...overrides, [key]: value })}
        />
      ))}
      <div class="row">
        <Button
          action={action}
          kind="primary"
          label={label}
          disabled={offered.some(([key]) => !overrides[key])}
          work={() => work(overrides)}
        />
      </div>
    </>
  );
}

interface ReviewProps {
  installResult: InstallResult;
  label: string;
  /** Installs exactly the content with `expectHash`. */
  install(consent: Overrides & { expectHash: string | undefined; yes: true }): Promise<{ skills: InstallResult[] }>;
  onDone(installed: InstallResult): void;
}

export function InstallReview({ installResult, label, install, onDone }: ReviewProps): JSX.Element {
  const {
    description,
    version,
    path,
    verdict,
    scans,
    requirements = [],
    permissions = [],
    warnings = [],
    changes,
    policy,
    hash,
  } = installResult;
  const added = changes?.newPermissions ?? [];
  async function work(overrides: Overrides): Promise<void> {
    const [installed = installResult] = (await install({ ...overrides, expectHash: hash, yes: true })).skills;
    if (installed.error) throw installed.error;
    onDone(installed);
  }
  const asked = permissions.map((permission) => (
    <p key={permission}>
      {phrasesText([permission])} {added.includes(permission) && <Badge id="new" />}
    </p>
  ));
  const policyNote = policy && policy.decision !== "allow" ? [`${translated(policy.reason)} ${policy.findings.join(" ")}`] : [];
  return (
    <>
      <p>{description}</p>
      <VerdictNote verdict={verdict} />
      {added.length > 0 && <Note tone="warn">{t("It newly asks to: {permissions}.", { permissions: phrasesText(added) })}</Note>}
      {[...policyNote, ...warnings.map((text) => pageText(text))].filter(Boolean).map((warning) => (
        <Note key={warning} tone="warn">
          {warning}
        </Note>
      ))}
      {scans && <ScanResults scans={scans} />}
      <FaultNote fault={installResult.error} />
      {hash && (
        <OverridableButton
          key={hash}
          label={label}
          foreseen={verdict === "critical" ? "critical_findings" : undefined}
          work={work}
        />
      )}
      <Facts
        facts={[
          ["Version", version],
          ["Goes to", <Paths key="path" paths={[path]} />],
          ["It asks to", asked.length > 0 ? asked : t("Nothing beyond its instructions")],
          ["It needs", phrasesText(requirements)],
        ]}
      />
      {changes?.diff && <Diff text={changes.diff} />}
    </>
  );
}
