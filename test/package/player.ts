// Stands in for the guide's page.ts, with no browser: it runs to and fro, and shoots at the other player's drawn head.
import { vec3 } from 'gl-matrix'
import { rig, write } from './shared.ts'

const SHOTS = 8
const side = Number(process.argv[2])
const head = rig.hitboxes.find(({ zone }) => zone === 'head')
const pose = new Float32Array(7 * rig.bones.length)
const tally = { shown: [], confirmed: [], mispredicted: 0, headTravel: 0 }
const heights = []
let players = []
let ticks = 0

function headOf(eid) {
  write(eid, pose)
  const bone = pose.subarray(7 * rig.bones.indexOf(head.bone))
  return vec3.add([], bone, vec3.transformQuat([], head.center ?? head.from, bone.subarray(3)))
}

export const controls = () => ({ x: ++ticks < 60 || ticks % 40 < 20 ? side : -side, y: 0 })
export const isFiring = () => side > 0 && players.length === 2 && heights.length > 90 && tally.shown.length < SHOTS

export function aimFrom(self) {
  const origin = headOf(self)
  return { origin, direction: vec3.subtract([], headOf(players.find((eid) => eid !== self)), origin) }
}

export const showShot = ({ hits }) => tally.shown.push(hits[0]?.zone)

export function onVerdict({ hits, isMispredicted }) {
  tally.mispredicted += Number(isMispredicted)
  if (tally.confirmed.push(hits[0]?.zone) < SHOTS) return
  console.log(JSON.stringify(tally))
  process.exit()
}

export function drawEachFrame(update, entities) {
  setInterval(() => {
    update()
    players = Array.from(entities())
    if (players.length < 2) return
    // Until the first shot jolts someone, only a clip moves a head up and down.
    if (tally.shown.length === 0) heights.push(Math.max(...players.map((eid) => headOf(eid)[1])))
    tally.headTravel = Math.max(...heights) - Math.min(...heights)
  }, 16)
}
