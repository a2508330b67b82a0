import { expect, test } from 'vitest'
import { createFairPool, takePlace } from '../../../src/net/fair-pool.ts'
import { addressOf } from '../../../src/transports/shared/address.ts'

/** Offers a pool of four a place for each letter, a millisecond apart. Returns who was evicted, and who refused. */
function fill(addresses: string, graceMs: number) {
  const pool = createFairPool(4, graceMs)
  const outcome = { evicted: '', refused: '' }
  for (const [since, address] of [...addresses].entries()) {
    const evict = () => (outcome.evicted += `${address}${since} `)
    if (!takePlace(pool, { address, since, evict })) outcome.refused += `${address}${since} `
  }
  return outcome
}

test.each([
  ['the address with the most loses its oldest', 'baaac', 100, 'a1 ', ''],
  ['it cannot take that place back', 'baaaca', 100, 'a1 ', 'a5 '],
  ['nobody is evicted for an equal', 'abcde', 100, '', 'e4 '],
  ['past the grace, the oldest goes', 'abcdef', 5, 'a0 ', 'e4 '],
  ['with no grace, nobody is refused', 'aaaaaa', 0, 'a0 a1 ', ''],
])('in a full pool %s', (_, addresses, graceMs, evicted, refused) => {
  expect(fill(addresses, graceMs)).toEqual({ evicted, refused })
})

test.each([
  ['::ffff:192.0.2.1', undefined, '192.0.2.1'],
  ['2001:db8:0:7:1:2:3:4', undefined, '2001:db8:0:7'],
  ['2001:db8::9', undefined, '2001:db8:0:0'],
  ['192.0.2.1', '198.51.100.1', '192.0.2.1'],
  ['::1', '203.0.113.5, 198.51.100.1', '198.51.100.1'],
  ['172.18.0.2', '2001:db8::9', '2001:db8:0:0'],
  ['127.0.0.1', 'unknown', '127.0.0.1'],
  [undefined, '198.51.100.1', '198.51.100.1'],
])('a request from %s that is forwarded for %s counts against %s', (remoteAddress, forwarded, address) => {
  expect(addressOf({ socket: { remoteAddress }, headers: { 'x-forwarded-for': forwarded } })).toBe(address)
})
