/** System call numbers, and the kernel's id for the calling convention. */
interface Architecture {
  audit: number;
  socket: number;
  socketpair: number;
  clone: number;
  unshare: number;
  keyring: number[];
}

const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Architecture>> = {
  x64: { audit: 0xc000003e, socket: 41, socketpair: 53, clone: 56, unshare: 272, keyring: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, socket: 198, socketpair: 199, clone: 220, unshare: 97, keyring: [217, 218, 219] },
};
const IO_URING_SETUP = 425;
const CLONE3 = 435;
const X32_CALLS = 0x40000000;
const CLONE_NEWUSER = 0x10000000;
const AF_UNIX = 1;
const AF_INET = 2;
const AF_INET6 = 10;
const AF_NETLINK = 16;
const SOCK_STREAM = 1;
const SOCK_SEQPACKET = 5;
const SOCK_TYPE_MASK = 0xf;

/** Classic BPF: operation, instructions to skip if true, if false, and the operand. */
type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

const LOAD = 0x20;
const AND = 0x54;
const IF_EQUAL = 0x15;
const IF_AT_LEAST = 0x35;
const IF_ANY_BIT = 0x45;
const RETURN = 0x06;
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const NOT_PERMITTED: Instruction = [RETURN, 0, 0, 0x00050001];
const NOT_IMPLEMENTED: Instruction = [RETURN, 0, 0, 0x00050026];

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const loadArgument = (index: number): Instruction => load(16 + 8 * index);
const when = (test: number, operand: number, body: Instruction[]): Instruction[] => [[test, 0, body.length, operand], ...body];
const allowOnly = (values: number[]): Instruction[] => [
  ...values.flatMap((value) => when(IF_EQUAL, value, [ALLOW])),
  NOT_PERMITTED,
];

/**
 * Blocks the system calls that namespaces alone leave open. Without `unixSockets`, only internet and netlink sockets and
 * connected pairs can be created. Undefined for an unknown architecture.
 */
export function seccompFilter(unixSockets: boolean, arch: NodeJS.Architecture = process.arch): Buffer | undefined {
  const calls = ARCHITECTURES[arch];
  if (calls === undefined) return undefined;
  const noUserNamespace = [loadArgument(0), ...when(IF_ANY_BIT, CLONE_NEWUSER, [NOT_PERMITTED]), ALLOW];
  const families = [AF_INET, AF_INET6, AF_NETLINK];
  if (unixSockets) families.push(AF_UNIX);
  // Datagram pairs are refused, since one end could still be connected to a socket path.
  const connectedPairs: Instruction[] = [
    loadArgument(1),
    [AND, 0, 0, SOCK_TYPE_MASK],
    ...allowOnly([SOCK_STREAM, SOCK_SEQPACKET]),
  ];
  const socketPairRule = unixSockets ? [] : when(IF_EQUAL, calls.socketpair, connectedPairs);
  const program: Instruction[] = [
    load(4),
    [IF_EQUAL, 1, 0, calls.audit],
    NOT_IMPLEMENTED,
    load(0),
    ...when(IF_AT_LEAST, X32_CALLS, [NOT_IMPLEMENTED]),
    ...when(IF_EQUAL, calls.socket, [loadArgument(0), ...allowOnly(families)]),
    ...socketPairRule,
    ...[calls.clone, calls.unshare].flatMap((call) => when(IF_EQUAL, call, noUserNamespace)),
    // A filter cannot see what io_uring or clone3 is asked to do. Programs fall back to the calls above.
    ...[IO_URING_SETUP, CLONE3, ...calls.keyring].flatMap((call) => when(IF_EQUAL, call, [NOT_IMPLEMENTED])),
    ALLOW,
  ];
  const bytes = Buffer.alloc(program.length * 8);
  program.forEach(([code, ifTrue, ifFalse, operand], index) => {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([ifTrue, ifFalse], index * 8 + 2);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  });
  return bytes;
}
