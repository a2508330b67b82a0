/** The lower-case words of a name: `mixamorig:LeftForeArm` gives mixamorig, left, fore, arm. */
const wordsOf = (name: string): string[] =>
  (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g) ?? []).map((word) => word.toLowerCase())

function matcher(words: string): (name: string) => boolean {
  const pattern = new RegExp(`^(mixamorig)?(left|right)?(up|upper|low|lower|fore)?(${words.replaceAll(' ', '|')})s?$`)
  return (name: string): boolean => wordsOf(name).some((word) => pattern.test(word))
}

/** Whether a bone is named as a finger. */
export const isFinger = matcher('finger thumb index middle ring little pinky metacarpal')
/** Whether a bone is named as a hand, or as part of one. */
export const isHand = matcher('hand palm wrist finger thumb')
const namesSlot = matcher('slot socket item hold holder attach attachment grip mount')
/** Whether a bone is named as a hand, and not as a place on one, such as `HandSlot`. */
export const isBareHand = (name: string): boolean => isHand(name) && !namesSlot(name)
/** Whether a bone is named as a neck. */
export const isNeck = matcher('neck')

/** Whether a mesh or a bone is named as hair. */
export const isHair = matcher('hair beard ponytail')
/** Whether a mesh or a bone is named as a thing that is worn on the head. */
export const isHeadwear = matcher(
  'hat cap helmet helm hood crown headwear headgear headdress antler horn antenna halo plume',
)

const namesHead = matcher('head skull')
const namesCarPart = matcher('light lamp rest')

const ZONE_WORDS = {
  head: (name: string): boolean => namesHead(name) && !namesCarPart(name),
  arm: matcher('arm elbow hand palm wrist finger thumb'),
  leg: matcher('leg thigh shin calf knee ankle foot feet toe'),
  body: matcher('hip pelvis spine chest torso abdomen waist body neck shoulder clavicle'),
}

/** The zones that the fitter gives. */
export const ZONES = Object.keys(ZONE_WORDS)

/** The zone that a name suggests in the usual schemes: Mixamo, VRM, Unreal and Rigify. */
export const zoneOfName = (name: string): string | undefined =>
  Object.entries(ZONE_WORDS).find(([, matches]) => matches(name))?.[0]

const namesProp = matcher(
  'weapon prop gun rifle pistol shotgun sword blade knife dagger axe mace spear staff wand bow crossbow arrow quiver ' +
    'shield scabbard sheath cape cloak',
)

/** Whether a mesh or a bone is named as a thing that is carried, and not as a part of the body. */
export const isProp = (name: string): boolean => namesProp(name) && zoneOfName(name) === undefined

/** Whether a bone is named as a place to hang a weapon, such as Unreal's `ik_hand_gun`. */
export const isSocket = (name: string): boolean => isProp(name) || (namesProp(name) && wordsOf(name).includes('ik'))
