// One shot, frozen: the figures where this screen showed them, under the hitboxes that the server tested.
import type { Drawing, ShotSummary } from 'bitecs-rewind/debug'
import { createShotLines } from 'bitecs-rewind/three'
import { Group, Ray, Sphere, Vector3 } from 'three'
import { OrbitControls } from 'three/addons/controls/OrbitControls.js'
import type { Mannequin } from '../../../character/three.ts'
import { walls } from '../../shared/level.ts'
import { createFigure, type Figure } from '../game/figures.ts'
import type { Shot } from '../game/shots.ts'
import { createCast } from './cast.ts'
import type { Stage } from './stage.ts'

/** A view that the mouse orbits. */
export interface FrozenView {
  readonly isOpen: boolean
  open: (shot: Shot, report: ShotSummary, drawing: Drawing) => void
  close: () => void
}

/** The camera starts back along the shot, turned off its line by the first of these radians that no wall blocks. */
const START = {
  leastDistance: 3.4,
  radii: 4.5,
  leastHeight: 0.9,
  turns: [0.3, -0.3, 0, 0.9, -0.9, 2.8, -2.8, 1.6, -1.6],
  slope: 0.03,
}
const UP = new Vector3(0, 1, 0)

/** Adds the view to a stage, closed. */
export function createFrozenView({ scene, camera }: Stage, canvas: HTMLElement, mannequin: Mannequin): FrozenView {
  const [cast, lines] = [createCast(), createShotLines()]
  const object = new Group().add(cast.object, lines.object)
  const orbit = new OrbitControls(camera, canvas)
  Object.assign(orbit, { enabled: false, minDistance: 0.5, maxDistance: 25, maxPolarAngle: Math.PI / 1.9 })

  return {
    get isOpen() {
      return orbit.enabled
    },
    open(shot, report, drawing) {
      const { picture } = shot
      const figures = picture.figures.map(({ eid, isBot }) => createFigure(mannequin, picture.components, eid, isBot))
      for (const { eid, update } of figures) update(eid)
      cast.clear()
      cast.show({ ...picture, figures }, () => undefined, false, Infinity)
      lines.clear()
      lines.add(drawing)
      scene.add(object)

      const { center, radius } = boundsOf(shot, report, figures)
      const distance = Math.max(START.leastDistance, START.radii * radius)
      orbit.target.copy(center)
      const back = new Vector3(...shot.directions[0]).setY(0).normalize().negate().setY(START.slope).normalize()
      // From the side of the figure seen, so that the shot's far end does not seem to cross the figure judged.
      const side = new Vector3(...shot.origin).sub(center).cross(back).y > 0 ? -1 : 1
      const ways = START.turns.map((turn) => new Ray(orbit.target, back.clone().applyAxisAngle(UP, side * turn)))
      const way =
        ways.find(({ direction }) => !walls.occluder(center.toArray(), direction.toArray(), distance + 0.5)) ?? ways[0]
      way.at(distance, camera.position)
      orbit.enabled = true
      orbit.update()
    },
    close() {
      orbit.enabled = false
      object.removeFromParent()
    },
  }
}

/** Round the fighter that the shot was about: where the screen showed it, where it was judged, and where it is. */
function boundsOf({ origin, directions, hits }: Shot, report: ShotSummary, figures: Figure[]): Sphere {
  const { verdict, cause, candidates } = report
  const about = verdict.hits[0] ?? verdict.denied[0] ?? cause ?? report.nearest
  const postures = candidates
    .filter(({ entity }) => entity === about?.entity)
    .flatMap(({ rewound, present = rewound }) => [rewound, present])
  const places = [
    // A pose starts with the place of its first bone.
    ...postures.map(({ pose }) => new Vector3().fromArray(pose)),
    ...figures
      .filter(({ eid }) => eid === hits[0]?.entity)
      .map(({ bones }) => bones[0].getWorldPosition(new Vector3())),
  ]
  const bounds = new Sphere().setFromPoints(
    places.length > 0 ? places : [new Vector3(...origin).addScaledVector(new Vector3(...directions[0]), 3)],
  )
  bounds.center.y = Math.max(bounds.center.y, START.leastHeight)
  return bounds
}
