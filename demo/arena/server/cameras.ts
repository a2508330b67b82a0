// Decides through whose eyes each player looks: their own, their killer's, or those of someone whom they spectate.
import type { Arena, Player, Profile } from './arena.ts'

/** A kill-cam starts `afterMs` after the death, and runs `agoMs` behind the game until the respawn. */
export const KILL_CAM = { afterMs: 500, agoMs: 2000 }

interface Camera {
  /** Null for the player's own. */
  eid: number | null
  agoMs: number
}

const OWN: Camera = { eid: null, agoMs: 0 }

function cameraOf({ timeMs }: Arena, { spectated, killer, diedAt }: Profile): Camera {
  if (spectated !== undefined) return { eid: spectated, agoMs: 0 }
  return killer !== undefined && timeMs - diedAt >= KILL_CAM.afterMs ? { eid: killer, agoMs: KILL_CAM.agoMs } : OWN
}

/** Makes the system that cuts from one camera to another. */
export function createCameras(arena: Arena): () => void {
  const cameras = new WeakMap<Player, Camera>()
  return () => {
    for (const player of arena.net.connections) {
      const profile = arena.profiles.get(player.entity ?? -1)
      if (!profile) continue
      const [last, next] = [cameras.get(player) ?? OWN, cameraOf(arena, profile)]
      if (next.eid !== last.eid || next.agoMs !== last.agoMs) player.watch(next.eid, { agoMs: next.agoMs })
      cameras.set(player, next)

      // A player who is looking at something else cannot fight back, so nobody may hurt them.
      const isShielded = Number(profile.isStudying || profile.spectated !== undefined)
      arena.components.Fighter.shielded[profile.score.entity] = isShielded
      arena.rewind.components.Hitbox.invulnerable[profile.score.entity] = isShielded
    }
  }
}
