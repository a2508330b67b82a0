// Tells the game of each entity that the library adds to the client's world, and of its removal.
import { addComponent, entityExists, observe, onRemove, type World } from 'bitecs'
import type { NetClientOptions } from './options.ts'

/** One client's calls of `onAppear` and `onDisappear`. */
export interface Appearances {
  /** Tells the game of a new entity. Its removal is told too, whoever removes it. */
  announce(eid: number): void
  /** Starts to follow the world's removals, and returns what stops that. */
  follow(): () => void
}

/** No entity has appeared yet. */
export function createAppearances(
  world: World,
  { onAppear, onDisappear }: Pick<NetClientOptions, 'onAppear' | 'onDisappear'>,
): Appearances {
  const announced = new Set<number>()
  // The set is also the component by which a removal is seen.
  const follow = (): (() => void) =>
    observe(world, onRemove(announced), (eid) => {
      if (announced.delete(eid)) onDisappear?.(eid)
    })
  function announce(eid: number): void {
    if (!(onAppear || onDisappear) || !entityExists(world, eid)) return
    announced.add(eid)
    addComponent(world, eid, announced)
    onAppear?.(eid)
  }
  return { announce, follow }
}
