// A node may have no name, or share one. three's loader keeps no node numbers, but it does keep the order of joints and
// of mesh primitives. So those are counted, depth first, and the count is a second name that a rig can use.

/** The aliases of nodes that are given depth first: `joint#0`, `mesh#0` and so on. Other nodes have none. */
export function aliasesOf(nodes: { joint: boolean; primitives: number }[]): (string | undefined)[] {
  let [joints, meshes] = [0, 0]
  return nodes.map(({ joint, primitives }) => {
    meshes += primitives
    if (joint) return `joint#${joints++}`
    return primitives > 0 ? `mesh#${meshes - primitives}` : undefined
  })
}

/** The aliases of three's objects, given depth first. Each primitive is an object of its own there. */
export const aliasesInScene = (objects: object[]): (string | undefined)[] =>
  aliasesOf(objects.map((object) => ({ joint: 'isBone' in object, primitives: Number('geometry' in object) })))
