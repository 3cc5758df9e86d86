import { spawn } from "node:child_process";
import { once } from "node:events";
import { hasPeer, inTurns, report, scratch, sized, skillmoat } from "../harness.mjs";

const MEGABYTES = sized(200);
const SERVER = `
const body = Buffer.alloc(1e6, "skillmoat ");
const tls = { cert: fs.readFileSync("cert.pem"), key: fs.readFileSync("key.pem") };
https.createServer(tls, (request, response) => {
  response.setHeader("content-length", ${MEGABYTES}e6);
  stream.Readable.from(Array(${MEGABYTES}).fill(body)).pipe(response);
}).listen(0, "127.0.0.1", function () { console.log(this.address().port); });`;

/** What the proxy costs a command, and a download from a TLS server on loopback. `srt` is timed when it is on PATH. */
export default async function () {
  if (process.platform !== "linux") return console.log("skipped: bubblewrap needs Linux");
  const machine = scratch();
  const subject = ["-subj", "/CN=bench", "-addext", "subjectAltName=IP:127.0.0.1"];
  machine.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "cert.pem", ...subject]);
  const server = spawn(process.execPath, ["-e", SERVER], { cwd: machine.at("ws"), stdio: ["ignore", "pipe", "inherit"] });
  try {
    await measure(machine, `127.0.0.1:${Number((await once(server.stdout, "data"))[0])}`);
  } finally {
    server.kill();
  }
}

async function measure(machine, host) {
  for (const name of ["hosts", "key"])
    machine.write(`home/.skillmoat/skills/${name}/SKILL.md`, `---\nname: ${name}\ndescription: Calls\n---\n`);
  machine.write("home/.skillmoat/skills/none/SKILL.md", "---\nname: none\ndescription: Calls nothing\n---\n");
  const config = (askForHosts) => machine.write("home/.skillmoat/config.json5", JSON.stringify({ network: { askForHosts } }));
  const exec = (skill, argv, env) =>
    machine.run(skillmoat("exec", "--session", "bench", "--skill", skill, "--", ...argv), { env });
  const settings = {
    network: { allowedDomains: [host], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
  };
  const srtSettings = machine.write("srt.json", JSON.stringify(settings));
  const hasSrt = hasPeer("srt");
  const srt = (argv) => machine.runPeer(["srt", "--settings", srtSettings, "--", ...argv]);

  config(false);
  machine.run(skillmoat("skills", "grant", "hosts", "--allow-host", host));
  machine.run(skillmoat("secrets", "set", "key", "--env", "BENCH_TOKEN", "--allow-host", host), {
    input: "a-key-0123456789abcdef",
  });
  const starts = await inTurns(21, {
    without: () => exec("none", ["true"]).ms,
    hosts: () => exec("hosts", ["true"]).ms,
    key: () => exec("key", ["true"]).ms,
    ...(hasSrt && { srt: () => srt(["true"]).ms }),
  });
  report("a whole command without the proxy", starts.without);
  report("  added by the proxy", starts.hosts - starts.without);
  report("  added by the proxy, with a key", starts.key - starts.without);
  if (hasSrt) report("  with the proxy, beside srt", starts.hosts, { floor: starts.srt, floorName: "srt" });

  const trust = { NODE_EXTRA_CA_CERTS: machine.at("ws/cert.pem") };
  const curl = [
    "curl",
    "-fsSk",
    "--noproxy",
    "none.invalid",
    "-o",
    "/dev/null",
    "-w",
    "%{size_download}:%{time_total}",
    `https://${host}/`,
  ];
  const timeOf = ({ stdout }) => {
    const [bytes, seconds] = stdout.split(":").map(Number);
    if (bytes !== MEGABYTES * 1e6) throw new Error(`Only ${bytes} bytes came.`);
    return seconds * 1000;
  };
  const downloads = await inTurns(7, {
    direct: () => timeOf(machine.run(curl)),
    hosts: () => timeOf(exec("hosts", curl)),
    key: () => timeOf(exec("key", curl, trust)),
    ...(hasSrt && { srt: () => timeOf(srt(curl)) }),
  });
  const direct = { floor: downloads.direct, floorName: "direct" };
  report(`${MEGABYTES} MB through the proxy`, downloads.hosts, direct);
  report("  with TLS ended and the answer searched for a key", downloads.key, direct);
  if (hasSrt) report("  with TLS passed through, beside srt", downloads.hosts, { floor: downloads.srt, floorName: "srt" });
}
