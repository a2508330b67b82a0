// Limits what peers may hold before they have joined, such as sockets or handshakes. When the pool is full, the address
// that holds the most loses a place, so one address cannot keep the others out.

/** Something that is held. `evict` must free it. */
export interface Place {
  readonly address: string
  readonly since: number
  evict(): void
}

/** A limited number of places, shared among addresses. */
export interface FairPool {
  readonly capacity: number
  /** A younger place is lost only to a newcomer whose address holds at least two places fewer. */
  readonly graceMs: number
  size: number
  /** Each set is in order of age. */
  readonly byAddress: Map<string, Set<Place>>
}

/** A pool with every place free. */
export const createFairPool = (capacity: number, graceMs: number): FairPool => ({
  capacity,
  graceMs,
  size: 0,
  byAddress: new Map(),
})

/** Gives a place back. Doing so again does nothing. */
export function freePlace(pool: FairPool, place: Place): void {
  const held = pool.byAddress.get(place.address)
  if (!held?.delete(place)) return
  pool.size--
  if (held.size === 0) pool.byAddress.delete(place.address)
}

/** The oldest place of the address that holds the most, unless `graceMs` still protects it from this newcomer. */
function placeToEvict({ byAddress, graceMs }: FairPool, newcomer: Place): Place | undefined {
  let most = 0
  let oldest = newcomer
  for (const held of byAddress.values()) {
    const [first] = held
    if (held.size < most || (held.size === most && first.since >= oldest.since)) continue
    most = held.size
    oldest = first
  }
  const own = byAddress.get(newcomer.address)?.size ?? 0
  return most > own + 1 || newcomer.since - oldest.since >= graceMs ? oldest : undefined
}

/** Takes a place, evicting another if the pool is full. False if none can be had. */
export function takePlace(pool: FairPool, place: Place): boolean {
  if (pool.size >= pool.capacity) {
    const loser = placeToEvict(pool, place)
    if (!loser) return false
    freePlace(pool, loser)
    loser.evict()
  }
  pool.byAddress.set(place.address, (pool.byAddress.get(place.address) ?? new Set<Place>()).add(place))
  pool.size++
  return true
}
