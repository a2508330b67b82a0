// Every sound is a sliding tone and a burst of noise, so there is no file to load.

/** By name: the tone's first and last pitch in hertz, its length in seconds, and the share of noise. */
const SOUNDS = {
  rifle: { from: 420, to: 70, seconds: 0.12, noise: 0.6 },
  shotgun: { from: 180, to: 35, seconds: 0.32, noise: 0.8 },
  launch: { from: 90, to: 260, seconds: 0.3, noise: 0.7 },
  blast: { from: 110, to: 25, seconds: 0.6, noise: 0.7 },
  hit: { from: 1500, to: 1400, seconds: 0.07, noise: 0 },
  hurt: { from: 140, to: 60, seconds: 0.2, noise: 0.1 },
}

/** The name of a sound. */
export type Sound = keyof typeof SOUNDS

let context: AudioContext | undefined
// A browser lets a page make sound only once it has been clicked.
addEventListener('click', () => (context = new AudioContext()), { once: true })

/** Plays a sound now. */
export function play(name: Sound, volume = 1): void {
  if (!context) return
  const { from, to, seconds, noise } = SOUNDS[name]
  const { sampleRate } = context
  const buffer = context.createBuffer(1, seconds * sampleRate, sampleRate)
  const samples = buffer.getChannelData(0)
  let [angle, hiss] = [0, 0]
  for (let index = 0; index < samples.length; index++) {
    const progress = index / samples.length
    angle += (2 * Math.PI * from * (to / from) ** progress) / sampleRate
    hiss += 0.3 * (2 * Math.random() - 1 - hiss)
    samples[index] = 0.15 * volume * (1 - progress) ** 3 * ((1 - noise) * Math.sin(angle) + 2 * noise * hiss)
  }
  const source = new AudioBufferSourceNode(context, { buffer })
  source.connect(context.destination)
  source.start()
}
