import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Answer, call } from "../api.js";
import { type Loaded, useAction, useLoaded } from "../hooks.js";
import { ConfirmButton } from "../parts/buttons.js";
import { Chips, PageHeading, Section } from "../parts/controls.js";
import { Await, FaultNote } from "../parts/notes.js";
import { ShowMore } from "../parts/table.js";
import { Badge, SkillLink, When } from "../parts/values.js";
import { changeRoute, currentRoute } from "../route.js";
import { messageText, sentence, t, word } from "../texts.js";

export type Permission = Answer<"permissions/list">["permissions"][number];

export function usePermissions(): Loaded<Answer<"permissions/list">> {
  return useLoaded(() => call("permissions/list", {}), ["audit", "config"]);
}

function Row({
  permission,
  isRevoked,
  revoke,
}: {
  permission: Permission;
  isRevoked: boolean;
  revoke(): Promise<void>;
}): JSX.Element {
  const { kind, agent, skill, message, lastUsedAt } = permission;
  const action = useAction();
  return (
    <div class="item row" tabIndex={-1}>
      <div class="grow wide">
        <p class={isRevoked ? "struck" : undefined}>{messageText(message)}</p>
        <p class="meta">
          <Badge id={kind} />
          <span>{agent === null ? t("All agents") : t("Agent {agent}", { agent })}</span>
          {skill && (
            <span>
              · <SkillLink name={skill} />
            </span>
          )}
          <span>· {lastUsedAt ? sentence("last used {time}", { time: <When at={lastUsedAt} /> }) : t("no use on record")}</span>
        </p>
        <FaultNote fault={action.fault} />
      </div>
      {isRevoked ? (
        <span role="status">
          <Badge id="revoked" />
        </span>
      ) : (
        <ConfirmButton action={action} kind="danger" label={t("Revoke")} question={t("Take this back?")} work={revoke} />
      )}
    </div>
  );
}

/** A permission that is revoked from this list keeps its row, marked as revoked. */
export function PermissionList({
  permissions,
  reload,
  empty,
}: {
  permissions: Permission[];
  reload(): void;
  empty: string;
}): JSX.Element {
  const [seen] = useState(new Map<string, Permission>());
  const [revoked] = useState(new Set<string>());
  const standing = new Set(permissions.map(({ id }) => id));
  for (const permission of permissions) seen.set(permission.id, permission);
  const rows = [...seen.values()].filter(({ id }) => standing.has(id) || revoked.has(id));
  async function revoke(id: string): Promise<void> {
    revoked.add(id);
    await call("permissions/revoke", { id }).finally(reload);
  }
  if (rows.length === 0) return <p class="faint">{empty}</p>;
  return (
    <ShowMore items={rows} first={100}>
      {(each) => <Row key={each.id} permission={each} isRevoked={!standing.has(each.id)} revoke={() => revoke(each.id)} />}
    </ShowMore>
  );
}

export function Permissions(): JSX.Element {
  const loaded = usePermissions();
  const { agent, state: kind = "" } = currentRoute();
  const forAgent =
    loaded.data?.permissions.filter((each) => agent === undefined || each.agent === null || each.agent === agent) ?? [];
  const kinds = [...new Set([...forAgent.map((each) => each.kind), kind])].filter(Boolean);
  const options = kinds.map((each): [string, string] => [each, word(each)]);
  return (
    <>
      <PageHeading title={t("Permissions")} agents="any" />
      <p class="faint">{t("What agents and skills may do without asking you.")}</p>
      {(kinds.length > 1 || kind !== "") && (
        <Chips
          label={t("Kind")}
          value={kind}
          options={[["", t("All")], ...options]}
          onChange={(state) => changeRoute({ state })}
        />
      )}
      <Section>
        <Await loaded={loaded}>
          {() => (
            <PermissionList
              key={`${agent} ${kind}`}
              permissions={forAgent.filter((each) => kind === "" || each.kind === kind)}
              reload={loaded.reload}
              empty={t("Nothing yet. What you answer with Always allow appears here.")}
            />
          )}
        </Await>
      </Section>
    </>
  );
}
