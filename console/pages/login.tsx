import type { JSX } from "preact";
import { Bar } from "../bar.js";
import { Note } from "../parts/notes.js";
import { type Text, t } from "../texts.js";
import type { LoginProblem } from "../token.js";

const PROBLEMS: Record<LoginProblem, Text> = {
  expired: "Your login has ended. It lasts 12 hours, unless it is revoked.",
  spent_link: "That link has been used or has expired.",
  offline: "The gateway can't be reached. Start it with skillmoat gateway, which prints a new link.",
};

export function Login({ problem }: { problem: LoginProblem | undefined }): JSX.Element {
  return (
    <>
      <Bar />
      <main>
        <h1>{t("Log in")}</h1>
        {problem && <Note tone="bad">{t(PROBLEMS[problem])}</Note>}
        <section class="card">
          <p>{t("Run this on the gateway's machine, and open the link that it prints. Each link works once.")}</p>
          <pre>skillmoat gateway link</pre>
        </section>
      </main>
    </>
  );
}
