import ipaddr from 'ipaddr.js';

type AddressScope = 'public' | 'loopback' | 'reserved';

const GLOBAL_IPV6 = ipaddr.IPv6.parseCIDR('2000::/3');

/** Where an IP address leads. IPv4 wrapped in IPv6 (mapped, compatible, NAT64, 6to4, Teredo) is always reserved. */
export function addressScope(address: string): AddressScope {
  if (!ipaddr.isValid(address)) return 'reserved';
  const parsed = ipaddr.parse(address);
  const range = parsed.range();
  if (range === 'loopback') return 'loopback';
  // The library calls whatever it has no name for unicast, `::7f00:1` included.
  if (parsed instanceof ipaddr.IPv6 && !parsed.match(GLOBAL_IPV6)) return 'reserved';
  return range === 'unicast' ? 'public' : 'reserved';
}
