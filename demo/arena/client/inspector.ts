// Fetches the server's reports, and shows them: in passing with the debug drawing on, or frozen when one is picked.
import { type Drawing, type DrawOptions, drawReport } from 'bitecs-rewind/debug'
import { createShotLines } from 'bitecs-rewind/three'
import type { Mannequin } from '../../character/three.ts'
import type { NamedReport } from '../shared/protocol.ts'
import type { Shot } from './game/shots.ts'
import { byId, isChecked } from './ui/dom.ts'
import { showReport } from './ui/report-card.ts'
import { createFrozenView } from './view/frozen.ts'
import type { Stage } from './view/stage.ts'

/** The answer to "why did I miss?" */
export interface Inspector {
  /** Where the server keeps this player's reports. */
  reportsPath: string
  readonly isFrozen: boolean
  /** Draws a shot over the live view, in place of the last, if the debug drawing is on. */
  draw: (shot: Shot) => Promise<void>
  freeze: (shot: Shot) => Promise<void>
  resume: () => void
  /** Call it each frame. */
  update: () => void
}

/** Adds the inspector to a stage. `onFreeze` hears when a shot is frozen, and when play resumes. */
export function createInspector(stage: Stage, mannequin: Mannequin, onFreeze: (isFrozen: boolean) => void): Inspector {
  const frozen = createFrozenView(stage, byId('view'), mannequin)
  const lines = createShotLines()
  stage.scene.add(lines.object)
  let picked: Shot | undefined

  const isDrawing = (): boolean => isChecked('drawing') && !frozen.isOpen
  const urlOf = ({ shot }: Shot): string => inspector.reportsPath + shot
  // This fails only when the server has gone, which the page is about to say.
  const fetchReport = (shot: Shot): Promise<NamedReport | undefined> =>
    fetch(urlOf(shot))
      .then((response) => response.json())
      .catch(() => undefined)

  const inspector: Inspector = {
    reportsPath: '',
    get isFrozen() {
      return frozen.isOpen
    },
    async draw(shot) {
      const report = isDrawing() && (await fetchReport(shot))
      if (!report) return
      lines.clear()
      lines.add(drawShot(report, { durationMs: 4000, thickness: 1 }))
    },
    async freeze(shot) {
      picked = shot
      const report = await fetchReport(shot)
      // The player may have picked another shot meanwhile, or gone on to something else.
      if (!report || picked !== shot) return
      frozen.open(shot, report, drawShot(report, { durationMs: Infinity, thickness: 1.5 }))
      showReport(shot, report, `${urlOf(shot)}.json`)
      onFreeze(true)
    },
    resume() {
      picked = undefined
      frozen.close()
      onFreeze(false)
    },
    update() {
      lines.update()
      lines.object.visible = isDrawing()
    },
  }
  return inspector
}

const GAP_COLOR = 0xff5ff1

/** The library's drawing, but with a miss's gap in a colour of its own, and without a door or lift that the shot passed. */
function drawShot({ nearest, ...report }: NamedReport, style: DrawOptions): Drawing {
  const stoppers = report.verdict.walls?.map(({ entity }) => entity) ?? []
  const candidates = report.candidates.filter(({ entity }) => entity in report.names || stoppers.includes(entity))
  const drawing = drawReport({ ...report, candidates }, style)
  if (nearest) drawing.lists.push({ kind: 'rays', color: GAP_COLOR, positions: [...nearest.from, ...nearest.point] })
  return drawing
}
