import { isUtf8 } from "node:buffer";
import { decodeText } from "../../core/base/decode-text.js";
import { invalid } from "../../core/base/errors.js";
import { msg } from "../../core/base/message.js";
import { resolveUserPath, statOf } from "../../core/base/paths.js";
import { readTextIfPresent } from "../../core/base/read-file.js";
import { readFolder } from "../../supply/bundle/read-folder.js";
import type { Cli } from "./cli.js";
import type { Arguments } from "./command.js";
import { readStdin } from "./stdio.js";

const MAX_PROPOSAL_BYTES = 4_000_000;

async function readProposal(file: string, { machine }: Cli): Promise<string> {
  if (file === "-") return decodeText(await readStdin(MAX_PROPOSAL_BYTES), "Standard input").text;
  const text = readTextIfPresent(resolveUserPath(file, machine.homeDir, machine.cwd), MAX_PROPOSAL_BYTES);
  if (text !== undefined) return text;
  throw invalid("file_not_found", msg`There is no file ${file}.`, "--proposal takes a file, or - for standard input.");
}

function readProposalDir(named: string, { machine, caller }: Cli): { path: string; content: string }[] {
  const folder = resolveUserPath(named, machine.homeDir, machine.cwd);
  if (!statOf(folder)?.isDirectory()) throw invalid("folder_not_found", msg`${folder} is not a folder.`, "Check --proposal-dir.");
  const { files, links = [], unread = [] } = readFolder(folder);
  const odd = [...links, ...unread][0];
  if (odd)
    throw invalid(
      "invalid_proposal",
      msg`${odd.path} is not a plain file that can be read.`,
      "A proposal holds only text files.",
    );
  return files.flatMap(({ path, bytes }) => {
    if (!/(^|\/)(\.|__pycache__\/)/.test(path)) {
      return { path, content: isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : decodeText(bytes, path).text };
    }
    caller.interaction.notice(`${path} is hidden or generated, so it is left out of the proposal.`);
    return [];
  });
}

/** Puts the text of `--proposal FILE` and `--proposal-dir DIR` into the input, so that no operation reads a caller's path. */
export async function withProposalFiles({ proposal, proposalDir, ...rest }: Arguments, cli: Cli): Promise<Arguments> {
  return {
    ...rest,
    proposal: typeof proposal === "string" ? await readProposal(proposal, cli) : undefined,
    files: typeof proposalDir === "string" ? readProposalDir(proposalDir, cli) : undefined,
  };
}
