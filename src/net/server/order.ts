// The rule Order: a client's shots, messages and weapon commands take effect in the order in which it made them,
// and a shot comes after the inputs before it. They all arrive in one lane of the queue, so each waits at its head
// until its turn has come.
import { takeItem } from '../channel/lane.ts'
import { ITEM, LANE } from '../channel/queue.ts'
import { readKey } from '../weapon-key.ts'
import { CLIENT_MESSAGE, readMessage } from '../wire/message.ts'
import type { Driver } from './driver.ts'
import { isPast } from './inputs.ts'
import { admitMessage } from './relay.ts'
import type { Session } from './session.ts'
import { fireShot } from './shots.ts'
import { obeyWeaponCommand } from './weapons.ts'

/** The input that the next shot follows, among the shots whose inputs have yet to be applied. Infinity if there is none. */
export function nextShotInput({ shots: { waiting }, inputs }: Session): number {
  for (let index = 0; index < waiting.length; index++)
    if (!isPast(inputs, waiting[index].input)) return waiting[index].input
  return Infinity
}

/** Acts on a client's items until one has to wait. Messages always wait unless `withMessages`. */
export function actInOrder(driver: Driver, session: Session, withMessages: boolean): void {
  const lane = session.queue.receiving[LANE.messages]
  const { waiting } = session.shots
  while (lane.items.length > 0 && !session.ending) {
    const { kind, bytes } = lane.items[0]
    const isDue =
      kind === ITEM.shot
        ? isPast(session.inputs, waiting[0].input)
        : withMessages && admitMessage(driver.relay, session, bytes.length, driver.clock.tickAt)
    if (!isDue) return
    takeItem(lane)
    if (kind === ITEM.shot) fireShot(driver, session)
    else if (kind === ITEM.weaponCommand) obeyWeaponCommand(driver, session, bytes)
    else if (kind === ITEM.weaponKey) session.weapons.key = readKey(bytes)
    else deliverMessage(driver, session, bytes)
  }
}

/** Hands the game what a player said before it hung up. */
export function deliverLastMessages(driver: Driver, session: Session): void {
  for (const { kind, bytes } of session.queue.receiving[LANE.messages].items.splice(0)) {
    if (kind !== ITEM.message) continue
    if (!admitMessage(driver.relay, session, bytes.length, driver.clock.tickAt)) return
    deliverMessage(driver, session, bytes)
  }
}

function deliverMessage({ settings }: Driver, { connection, drops }: Session, bytes: Uint8Array): void {
  const message = readMessage(bytes, CLIENT_MESSAGE)
  if (message === undefined) drops.message++
  else settings.onMessage?.(connection, message)
}
