// Usage: relay.cjs PORT SOCKET COMMAND…
// Runs inside a network namespace: passes a loopback port on to the scripted model's socket for as long as the command runs.
const { spawn } = require("node:child_process");
const net = require("node:net");

const [port, socket, command, ...args] = process.argv.slice(2);

const server = net.createServer((client) => {
  const model = net.connect(socket);
  client.on("error", () => model.destroy());
  model.on("error", () => client.destroy());
  client.pipe(model).pipe(client);
});

// On a terminal, Ctrl-C is for the command.
process.on("SIGINT", () => undefined);
server.listen(Number(port), "127.0.0.1", () => {
  spawn(command, args, { stdio: "inherit" }).on("exit", (status) => process.exit(status ?? 1));
});
