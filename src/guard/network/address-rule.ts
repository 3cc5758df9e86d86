import ipaddr from "ipaddr.js";

/** Reserved for benchmarks. VPN clients such as Clash and Surge give every public name an address in it. */
const STAND_IN_RANGE = ipaddr.parseCIDR("198.18.0.0/15");
const GLOBAL_IPV6 = ipaddr.parseCIDR("2000::/3");
/** Clouds serve a machine's own settings and credentials at this address, though it lies in no private range. */
const CLOUD_PLATFORM_ADDRESS = "168.63.129.16";

/** Whether an address is on the public internet, rather than on this machine or a private network. */
export function isPublicAddress(text: string, ownAddresses: readonly string[]): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  const spelling = address.toString();
  if (spelling === CLOUD_PLATFORM_ADDRESS) return false;
  if (ownAddresses.some((own) => ipaddr.process(own).toString() === spelling)) return false;
  if (address instanceof ipaddr.IPv4) return address.range() === "unicast" || address.match(STAND_IN_RANGE);
  // On a network with only IPv6, this range carries an IPv4 address in its last four bytes.
  if (address.range() === "rfc6052") return isPublicAddress(address.toByteArray().slice(12).join("."), ownAddresses);
  return address.range() === "unicast" && address.match(GLOBAL_IPV6);
}
