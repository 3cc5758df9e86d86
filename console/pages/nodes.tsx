import type { JSX } from "preact";
import { type Answer, call } from "../api.js";
import { useAction, useLoaded } from "../hooks.js";
import { Button, ConfirmButton } from "../parts/buttons.js";
import { Await, FaultNote, Note } from "../parts/notes.js";
import { Badge, Facts, Literal, When } from "../parts/values.js";
import { t } from "../texts.js";

function NodeCard({ node, onDone }: { node: Answer<"nodes/list">["nodes"][number]; onDone(): void }): JSX.Element {
  const { id, name, status, connected, platform, address, lastSeenAt, programs, skills } = node;
  const action = useAction();
  const presence = connected ? "connected" : "offline";
  return (
    <article class="card" tabIndex={-1}>
      <div class="row">
        <h2>{name}</h2>
        <Badge id={status === "paired" ? presence : status} />
      </div>
      {status === "pending" && <Note tone="warn">{t("Pair it only if this id is the one that your machine printed.")}</Note>}
      <Facts
        facts={[
          ["Id", <Literal key="id" text={id} />],
          ["System", `${platform} · ${address}`],
          ["Last seen", lastSeenAt && <When at={lastSeenAt} />],
          ["Programs", programs.length > 0 && programs.length],
          ["Skills", skills.join(", ")],
        ]}
      />
      <FaultNote fault={action.fault} />
      <div class="row">
        {status === "pending" && (
          <Button
            action={action}
            kind="primary"
            label={t("Pair")}
            work={() => call("nodes/approve", { node: id }).then(onDone)}
          />
        )}
        {status !== "revoked" && (
          <ConfirmButton
            action={action}
            kind="danger"
            label={t("Revoke")}
            question={t("Revoke this node? It is disconnected, and must be paired anew.")}
            work={() => call("nodes/revoke", { node: id }).then(onDone)}
          />
        )}
      </div>
    </article>
  );
}

export function Nodes(): JSX.Element {
  const loaded = useLoaded(() => call("nodes/list", {}), ["nodes"]);
  const empty = (
    <p class="card empty">
      {t("No nodes. On another machine, run: {command}", { command: `skillmoat node --gateway ${location.origin}` })}
    </p>
  );
  return (
    <>
      <h1>{t("Nodes")}</h1>
      <Await loaded={loaded}>
        {({ nodes }) =>
          nodes.length > 0 ? nodes.map((node) => <NodeCard key={node.id} node={node} onDone={loaded.reload} />) : empty
        }
      </Await>
    </>
  );
}
