import { shellQuote } from "../../core/base/inert-text.js";
import type { Context } from "../../core/context/context.js";
import { listGrants } from "../../guard/secrets/grants.js";
import { loadSkills } from "../../skills/loading/load.js";
import { readableMentions } from "../secrets/suggestions.js";

/** Each skill with the whole network, and the command that narrows it to the hosts that its files mention. */
export async function wideGrants(context: Context): Promise<{ name: string; command: string }[]> {
  const wide = listGrants(context).filter(({ network }) => network);
  const { skills } = wide.length > 0 ? await loadSkills(context) : { skills: [] };
  return wide.map(({ skill: name, folder }) => {
    const skill = skills.find(({ baseDir }) => baseDir === folder);
    const grant = `skillmoat skills grant ${shellQuote(name)}`;
    if (skill === undefined) return { name, command: `${grant} --revoke` };
    const { hosts } = readableMentions(skill);
    const flags = (hosts.length > 0 ? hosts : ["HOST"]).map((host) => `--allow-host ${shellQuote(host)}`);
    return { name, command: [grant, ...flags].join(" ") };
  });
}
