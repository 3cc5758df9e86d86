import type { JSX } from "preact";
import { call } from "../api.js";
import { Literal } from "../evidence.js";
import { useAction, useLoaded } from "../hooks.js";
import { Await, Button, FaultNote, Table, When } from "../parts.js";
import { t } from "../texts.js";

export function Sessions({ agent }: { agent: string }): JSX.Element {
  const loaded = useLoaded(() => call("sessions/list", {}, agent), ["sessions"], agent);
  const action = useAction();
  return (
    <>
      <h1>{t("Sessions")}</h1>
      <FaultNote fault={action.fault} />
      <section class="card">
        <Await loaded={loaded}>
          {({ sessions }) => (
            <Table
              rows={sessions}
              empty="No sessions yet. One starts when an agent connects."
              columns={[
                ["Session", ({ key }) => <Literal text={key} />],
                ["Agent", (session) => session.agent],
                ["Last used", ({ usedAt }) => <When at={usedAt} />],
                [
                  "Action",
                  ({ key, agent: owner }) => (
                    <Button
                      action={action}
                      kind="danger"
                      label="End"
                      work={() => call("sessions/end", { key }, owner).then(loaded.reload)}
                    />
                  ),
                ],
              ]}
            />
          )}
        </Await>
      </section>
    </>
  );
}
